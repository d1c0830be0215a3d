"""Interpret the style names and lengths that Word and OpenDocument files have in common."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from scd_ray.documents.blocks import QUOTATION_INDENT, Block, split_at_line_breaks
from scd_ray.documents.document import Role
from scd_ray.documents.english import reads_as_prose

_ROLES_BY_NAME = {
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
_LENGTH = re.compile(r"(?P<number>-?\d*\.?\d+)(?P<unit>[a-z]*)")
POINTS_PER_TWIP = 1 / 20
_POINTS_PER_UNIT = {
    "": POINTS_PER_TWIP,  # Word's unit, which it does not name
    "pt": 1,
    "in": 72,
    "cm": 72 / 2.54,
    "mm": 72 / 25.4,
    "pc": 12,
    "pi": 12,
}
MOST_INHERITANCE = 20  # styles in a chain, which in a damaged file may be a loop


class ParagraphStyle(NamedTuple):
    """What the name of a word processor's style says about the paragraphs that have it."""

    role: Role | None  # by its name, or that of a style that it inherits from
    is_code: bool

    @classmethod
    def named(cls, names: Sequence[str]) -> "ParagraphStyle":
        """Interpret the names of a style and of those that it inherits from, the nearest first."""
        names = [name.lower() for name in names]
        roles = (
            role for name in names for rule, role in _ROLES_BY_NAME.items() if re.search(rule, name)
        )
        return cls(next(roles, None), any(map(_CODE.search, names)))

    def blocks(self, text: str, indent: float) -> list[Block]:
        """Return the blocks of a paragraph in this style, or none if it is code.

        `indent` is the number of points by which all its lines are indented.
        """
        if self.is_code and not reads_as_prose(text):
            return []
        # Many writers set a block quotation with no style, just by indenting it.
        role = self.role or (Role.QUOTATION if indent > QUOTATION_INDENT else Role.PROSE)
        return split_at_line_breaks(text, role)


def in_points(length: str) -> float:
    """Convert a length such as "1.5cm" to points. One that cannot be read counts as 0."""
    match = _LENGTH.fullmatch(length)
    return float(match["number"]) * _POINTS_PER_UNIT.get(match["unit"], 0) if match else 0
