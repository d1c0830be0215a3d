"""Build a document from the blocks of text that a reader found in a format with markup."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from scd_ray.documents.document import Document, Role
from scd_ray.documents.sentences import cut_at_sentences, may_end_paragraph, unbroken_paragraph
from scd_ray.errors import DocumentError

# `mark_invisible` puts text that cannot be seen on the page between these two non-characters.
_START, _END = "\ufdd0", "\ufdd1"
_INVISIBLE = re.compile(f"{_START}([^{_START}{_END}]*){_END}")
_MARKERS = re.compile(f"[{_START}{_END}]")
_QUOTATION_MARK = re.compile("[\"'\u2018\u2019\u201c\u201d\u00ab\u00bb]")
SMALLEST_TYPE = 3  # points; smaller text counts as invisible
QUOTATION_INDENT = 23.5  # points: a paragraph indented by a third of an inch is a quotation
_NEARLY_WHITE = 0xF0  # in each of red, green and blue
_LONG_LINE = 100  # characters; a break after a shorter line is for layout, as in an address
_LONGEST_AUTHOR_NAME = 200  # characters


class Block(NamedTuple):
    """A paragraph as the markup sets it apart, with the role that the markup gives it."""

    text: str
    role: Role = Role.PROSE


def mark_invisible(text: str) -> str:
    """Mark text that cannot be seen on the page, so that `document_of` drops and reports it."""
    return f"{_START}{_MARKERS.sub('', text)}{_END}"


def is_white(color: str | None) -> bool:
    """Tell whether a colour in hexadecimal, or by name, would not show on a white page."""
    color = (color or "").lower().removeprefix("#")
    if re.fullmatch("[0-9a-f]{3}|[0-9a-f]{6}", color):
        full = color if len(color) == 6 else "".join(2 * digit for digit in color)
        return min(bytes.fromhex(full)) >= _NEARLY_WHITE
    return color in ("white", "transparent")


def split_at_line_breaks(text: str, role: Role) -> list[Block]:
    """Split a paragraph at the line breaks that its writer used to end paragraphs.

    Those are an empty line, and a break after a long line that ends a sentence.
    """
    if "\n" not in text:
        return [Block(text, role)]
    paragraphs: list[list[str]] = [[]]
    for line in map(str.strip, text.split("\n")):
        paragraphs[-1].append(line)
        if not line or (len(line) > _LONG_LINE and may_end_paragraph(line)):
            paragraphs.append([])
    return [Block(" ".join(lines), role) for lines in paragraphs]


def without_layout_indents(blocks: list[Block]) -> list[Block]:
    """Turn quotations back into prose if over two thirds of the text is marked as quoted.

    So much indented text is the document's layout, not quotation.
    """
    quoted = sum(len(block.text) for block in blocks if block.role is Role.QUOTATION)
    unquoted = sum(len(block.text) for block in blocks) - quoted
    if quoted <= 2 * unquoted:
        return blocks
    return [Block(block.text) if block.role is Role.QUOTATION else block for block in blocks]


def document_of(
    blocks: Sequence[Block],
    error_if_empty: str,
    notices: Iterable[str] = (),
    recorded_author: str | None = None,
) -> Document:
    """Build a document from blocks, without their invisible text and extra white space.

    If one block holds nearly all the text, it is cut into pieces about a paragraph long.
    """
    blocks, invisible_notices = _without_invisible(blocks)
    tidy = [Block(text, block.role) for block in blocks if (text := " ".join(block.text.split()))]
    if not tidy:
        raise DocumentError(error_if_empty)
    if (at := unbroken_paragraph([block.text for block in tidy])) is not None:
        text = tidy[at].text
        tidy[at : at + 1] = [Block(text[start:end]) for start, end in cut_at_sentences(text)]
    return Document(
        [block.text for block in tidy],
        {at: block.role for at, block in enumerate(tidy) if block.role is not Role.PROSE},
        notices=[*dict.fromkeys(notices), *invisible_notices],
        recorded_author=" ".join((recorded_author or "").split())[:_LONGEST_AUTHOR_NAME] or None,
    )


def _without_invisible(blocks: Sequence[Block]) -> tuple[Sequence[Block], list[str]]:
    """Return the blocks without the text marked as invisible, and a notice if there was any."""
    marked = [block.text for block in blocks if _START in block.text]
    if not marked:
        return blocks, []
    hidden = "".join(piece for text in marked for piece in _INVISIBLE.findall(text))
    # If most of the text is white, the page is dark.
    if len(hidden) > sum(len(block.text) for block in blocks) / 2 or not hidden.strip():
        return [Block(_MARKERS.sub("", block.text), block.role) for block in blocks], []

    def replacement(match: re.Match[str]) -> str:
        """Return a space where the invisible text kept two words apart, and otherwise nothing."""
        around = match.string[max(0, match.start() - 1) : match.end() + 1]
        return " " if (around[0].isalnum() and around[-1].isalnum()) or " " in match[1] else ""

    blocks = [
        Block(_MARKERS.sub("", _INVISIBLE.sub(replacement, block.text)), block.role)
        for block in blocks
    ]
    notice = f"invisible text was ignored: {len(''.join(hidden.split())):,} characters"
    if quotation_marks := len(_QUOTATION_MARK.findall(hidden)):
        notice += f", {quotation_marks:,} of them quotation marks"
    return blocks, [notice]
