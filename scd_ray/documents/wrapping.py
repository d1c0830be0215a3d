"""Tell the line ends that a wrapping program made from those that end a paragraph."""

import re
from itertools import pairwise

from scd_ray.documents.sentences import may_end_paragraph
from scd_ray.errors import DocumentError

_NARROWEST, _WIDEST = 30, 160  # characters: the widths at which programs wrap text
_LEAST_SHARE_RUNNING_ON = 0.35  # of a wrapped text's lines, which end in mid-sentence
_LEAST_SHARE_ALIKE = 0.7  # of those lines, which are about as long as the width
_WIDE = 100  # characters
_FEWEST_WIDE_LINES = 5
_ONE_PARAGRAPH_SHARE = 0.8  # of a text's lines, above which its paragraphs were not found
_BROKEN_AT_DASH = re.compile(r"\S[-\u2010\u2013\u2014]$")
_LIST_ITEM = re.compile(r"\s*(?:[-*\u2022]|\d{1,2}[.)]) ")

Lines = list[str]  # the lines between two blank ones


def wrap_width(blocks: list[Lines]) -> int | None:
    """Return the width at which a text was hard-wrapped, or None if it was not.

    A text is wrapped if many of its lines end in mid-sentence, at about the same length.
    """
    pairs = [(line.rstrip(), following) for block in blocks for line, following in pairwise(block)]
    pairs = [(line, following) for line, following in pairs if len(line) >= _NARROWEST]
    lengths = sorted(
        len(line) for line, following in pairs if len(line) <= _WIDEST and _runs_on(line, following)
    )
    if len(lengths) < max(2, _LEAST_SHARE_RUNNING_ON * len(pairs)):
        return None
    width = lengths[len(lengths) * 9 // 10]  # not the longest, which may hold a long URL
    alike = sum(0.75 * width < length < 1.1 * width for length in lengths)
    if alike <= _LEAST_SHARE_ALIKE * len(lengths):
        return None
    # A few long lines of like length may as well be short paragraphs without their full stops.
    if width >= _WIDE and alike < _FEWEST_WIDE_LINES:
        return None
    return width


def wrapped_paragraphs(blocks: list[Lines], width: int) -> list[Lines]:
    """Group the lines of a hard-wrapped text into paragraphs, or refuse if nothing parts them."""
    paragraphs = []
    for block in blocks:
        wrapped = sum(
            _is_full(line, following, width) or _runs_on(line, following)
            for line, following in pairwise(block)
        )
        if wrapped < (len(block) - 1) / 3:  # this block is not wrapped, so each line stands alone
            paragraphs += [[line] for line in block]
        else:
            paragraphs += _split_at_items_and_indents(block)
    # Short last lines show most of the paragraphs, but not those that happen to end on a full one.
    longest = max(paragraphs, key=len)
    has_short_last_line = any(
        may_end_paragraph(line.rstrip()) and not _is_full(line, following, width)
        for line, following in pairwise(longest)
    )
    if has_short_last_line and len(longest) > _ONE_PARAGRAPH_SHARE * sum(map(len, paragraphs)):
        raise DocumentError(
            "the lines are hard-wrapped with nothing between paragraphs; add blank lines, "
            "or pass --paragraphs lines if each line is a paragraph"
        )
    return paragraphs


def unwrap(lines: Lines) -> str:
    """Join a paragraph's lines with spaces, except after a hyphen or dash that ends a word."""
    if len(lines) == 1:
        return lines[0]
    stripped = [line.strip() for line in lines]
    return "".join(s if _BROKEN_AT_DASH.search(s[-2:]) else f"{s} " for s in stripped).rstrip()


def indent_of(line: str) -> int:
    """Return the width of a line's leading white space, with its tabs expanded."""
    return len(line[: len(line) - len(line.lstrip())].expandtabs())


def _runs_on(line: str, following: str) -> bool:
    """Tell whether a line's sentence goes on in the following line."""
    line = line.rstrip()
    return (
        len(line) >= _NARROWEST
        and not may_end_paragraph(line)
        and following.lstrip("> \t")[:1].islower()
    )


def _is_full(line: str, following: str, width: int) -> bool:
    """Tell whether a line is so long that the following line's first word would not have fitted."""
    length = len(line.rstrip())
    next_word = following.split(maxsplit=1)[0]
    # The width is only an estimate, so it is given some slack on either side.
    return length <= 1.15 * width and length + 1 + len(next_word) > 0.85 * width


def _split_at_items_and_indents(block: Lines) -> list[Lines]:
    """Split a block of wrapped lines before each list item and each indented first line."""
    margin = min(map(indent_of, block))
    has_hanging_indent = any(
        indent_of(following) > margin and _runs_on(line, following)
        for line, following in pairwise(block)
    )

    def starts_paragraph(line: str, previous: str) -> bool:
        if _runs_on(previous, line):
            return False
        if indent_of(line) > margin and not has_hanging_indent:
            return True
        if not _LIST_ITEM.match(line):
            return False
        return bool(_LIST_ITEM.match(block[0])) or may_end_paragraph(previous.rstrip())

    starts = [at for at in range(1, len(block)) if starts_paragraph(block[at], block[at - 1])]
    return [block[start:end] for start, end in pairwise([0, *starts, len(block)])]
