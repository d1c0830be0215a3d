"""What a word processor's paragraph style says of a paragraph, whatever the format."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from scd_ray.documents.blocks import QUOTATION_INDENT, Block, at_line_breaks
from scd_ray.documents.document import Role
from scd_ray.documents.english import reads_as_prose

_ROLES = {
    r"\b(?:toc|contents \d+|table of figures|(?:figure|table|illustration) index)\b": Role.TABLE,
    r"\b(?:heading|(?:sub)?title)\b": Role.HEADING,
    r"\bcaption\b": Role.CAPTION,
    r"\b(?:(?:block)?quot(?:e|ations?)|block text)\b": Role.QUOTATION,
    r"\bbibliography\b": Role.REFERENCE,
    r"\b(?:foot|end)note\b": Role.NOTE,
    r"\b(?:equation|formula)\b": Role.FORMULA,
    r"\blist\b": Role.PROSE,  # indented, but no quotation
}
_CODE = re.compile(r"\b(?:code|preformatted|verbatim)\b")


class ParagraphStyle(NamedTuple):
    role: Role | None  # by its name, or that of a style that it inherits from
    is_code: bool

    @classmethod
    def named(cls, names: Sequence[str]) -> "ParagraphStyle":
        """Take the names of a style and of those that it inherits from, the nearest first."""
        names = [name.lower() for name in names]
        roles = (role for name in names for rule, role in _ROLES.items() if re.search(rule, name))
        return cls(next(roles, None), any(map(_CODE.search, names)))

    def blocks(self, text: str, indent: float) -> list[Block]:
        """Many set a block quotation with no style, by indenting all its lines by some points."""
        if self.is_code and not reads_as_prose(text):
            return []
        role = self.role or (Role.QUOTATION if indent > QUOTATION_INDENT else Role.PROSE)
        return at_line_breaks(text, role)
