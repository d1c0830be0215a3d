"""Make a document from the blocks of a format with markup, where spacing means nothing."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from scd_ray.documents.document import Document, Role
from scd_ray.documents.sentences import cut_at_sentences, may_end_paragraph, unbroken_paragraph
from scd_ray.errors import DocumentError

# A reader puts text that cannot be seen on the page between these two non-characters.
INVISIBLE_START, INVISIBLE_END = "\ufdd0", "\ufdd1"
_INVISIBLE = re.compile(f"{INVISIBLE_START}([^{INVISIBLE_START}{INVISIBLE_END}]*){INVISIBLE_END}")
_MARKERS = re.compile(f"[{INVISIBLE_START}{INVISIBLE_END}]")
_QUOTATION_MARK = re.compile("[\"'\u2018\u2019\u201c\u201d\u00ab\u00bb]")
SMALLEST_TYPE = 3  # points
QUOTATION_INDENT = 23.5  # points: a third of an inch
_PALEST = 0xF0  # in red, green and blue


class Block(NamedTuple):
    text: str
    role: Role = Role.PROSE


def invisible(text: str) -> str:
    return f"{INVISIBLE_START}{_MARKERS.sub('', text)}{INVISIBLE_END}"


def is_white(color: str | None) -> bool:
    """Tell whether a colour in hexadecimal, or by name, would not show on a white page."""
    color = (color or "").lower().removeprefix("#")
    if re.fullmatch("[0-9a-f]{3}|[0-9a-f]{6}", color):
        full = color if len(color) == 6 else "".join(2 * digit for digit in color)
        return min(bytes.fromhex(full)) >= _PALEST
    return color in ("white", "transparent")


def at_line_breaks(text: str, role: Role) -> list[Block]:
    """In a format with real paragraphs, some writers still end theirs with a line break."""
    if "\n" not in text:
        return [Block(text, role)]
    paragraphs: list[list[str]] = [[]]
    for line in map(str.strip, text.split("\n")):
        paragraphs[-1].append(line)
        if not line or (len(line) > 100 and may_end_paragraph(line)):
            paragraphs.append([])
    return [Block(" ".join(lines), role) for lines in paragraphs]


def without_layout_indents(blocks: list[Block]) -> list[Block]:
    """Where most of the text is indented, that is its layout, not quotation."""
    if sum(len(text) * (1 if role is Role.QUOTATION else -2) for text, role in blocks) <= 0:
        return blocks
    return [Block(text) if role is Role.QUOTATION else Block(text, role) for text, role in blocks]


def document_of(
    blocks: Sequence[Block],
    if_empty: str,
    notices: Iterable[str] = (),
    recorded_author: str | None = None,
) -> Document:
    blocks, hidden = _without_invisible(blocks)
    tidy = [Block(text, block.role) for block in blocks if (text := " ".join(block.text.split()))]
    if not tidy:
        raise DocumentError(if_empty)
    if (at := unbroken_paragraph([block.text for block in tidy])) is not None:
        text = tidy[at].text
        tidy[at : at + 1] = [Block(text[start:end]) for start, end in cut_at_sentences(text)]
    return Document(
        [block.text for block in tidy],
        {at: block.role for at, block in enumerate(tidy) if block.role is not Role.PROSE},
        notices=[*dict.fromkeys(notices), *hidden],
        recorded_author=" ".join((recorded_author or "").split())[:200] or None,
    )


def _without_invisible(blocks: Sequence[Block]) -> tuple[Sequence[Block], list[str]]:
    """Drop what a reader of the page would not see, and give a notice of it."""
    marked = [block.text for block in blocks if INVISIBLE_START in block.text]
    if not marked:
        return blocks, []
    hidden = "".join(piece for text in marked for piece in _INVISIBLE.findall(text))
    # If most of the text is white, the page is dark.
    if len(hidden) > sum(len(block.text) for block in blocks) / 2 or not hidden.strip():
        return [Block(_MARKERS.sub("", text), role) for text, role in blocks], []

    def gap(match: re.Match[str]) -> str:
        """An invisible letter between two words stands in for a space."""
        around = match.string[max(0, match.start() - 1) : match.end() + 1]
        return " " if (around[0].isalnum() and around[-1].isalnum()) or " " in match[1] else ""

    blocks = [Block(_MARKERS.sub("", _INVISIBLE.sub(gap, text)), role) for text, role in blocks]
    notice = f"invisible text was ignored: {len(''.join(hidden.split())):,} characters"
    if quotation_marks := len(_QUOTATION_MARK.findall(hidden)):
        notice += f", {quotation_marks:,} of them quotation marks"
    return blocks, [notice]
