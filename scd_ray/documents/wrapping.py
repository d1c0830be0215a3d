"""Tell the line ends that a wrapping program made from those that end a paragraph."""

import re
from itertools import pairwise

from scd_ray.documents.sentences import may_end_paragraph
from scd_ray.errors import DocumentError

_NARROWEST, _WIDEST = 30, 160
_BROKEN_AT_DASH = re.compile(r"\S[-\u2010\u2013\u2014]$")
_LIST_ITEM = re.compile(r"\s*(?:[-*\u2022]|\d{1,2}[.)]) ")

Lines = list[str]  # the lines between two blank ones


def wrap_width(blocks: list[Lines]) -> int | None:
    """Where lines break in mid-sentence, if many do so at about one width."""
    breaks = [(a.rstrip(), b) for block in blocks for a, b in pairwise(block)]
    breaks = [(a, b) for a, b in breaks if len(a) >= _NARROWEST]
    widths = sorted(len(a) for a, b in breaks if len(a) <= _WIDEST and _runs_on(a, b))
    if len(widths) < max(2, 0.35 * len(breaks)):
        return None
    width = widths[len(widths) * 9 // 10]
    alike = sum(0.75 * width < other < 1.1 * width for other in widths)
    # A few long lines of like length may as well be short paragraphs without their full stops.
    return width if alike > 0.7 * len(widths) and (width < 100 or alike > 4) else None


def wrapped_paragraphs(blocks: list[Lines], width: int) -> list[Lines]:
    paragraphs = []
    for block in blocks:
        full = sum(_is_full(a, b, width) or _runs_on(a, b) for a, b in pairwise(block))
        if len(block) > 1 and (full == 0 or full < (len(block) - 1) / 3):
            paragraphs += [[line] for line in block]
        else:
            paragraphs += _split_at_marks(block)
    # Short last lines show most of the paragraphs, but not those that happen to end on a full one.
    longest = max(paragraphs, key=len)
    short = sum(
        may_end_paragraph(a.rstrip()) and not _is_full(a, b, width) for a, b in pairwise(longest)
    )
    if short and len(longest) > 0.8 * sum(map(len, paragraphs)):
        raise DocumentError(
            "the lines are hard-wrapped with nothing between paragraphs; add blank lines, "
            "or pass --paragraphs lines if each line is a paragraph"
        )
    return paragraphs


def unwrap(lines: Lines) -> str:
    if len(lines) == 1:
        return lines[0]
    stripped = [line.strip() for line in lines]
    return "".join(s if _BROKEN_AT_DASH.search(s[-2:]) else f"{s} " for s in stripped).rstrip()


def indent_of(line: str) -> int:
    return len(line[: len(line) - len(line.lstrip())].expandtabs())


def _runs_on(line: str, following: str) -> bool:
    line = line.rstrip()
    return (
        len(line) >= _NARROWEST
        and not may_end_paragraph(line)
        and following.lstrip("> \t")[:1].islower()
    )


def _is_full(line: str, following: str, width: int) -> bool:
    """Whether the next word would not have fitted."""
    length = len(line.rstrip())
    return (
        length <= 1.15 * width and length + 1 + len(following.split(maxsplit=1)[0]) > 0.85 * width
    )


def _split_at_marks(block: Lines) -> list[Lines]:
    """At list items, and at indented first lines."""
    margin = min(map(indent_of, block))
    hangs = any(indent_of(b) > margin and _runs_on(a, b) for a, b in pairwise(block))
    starts = [
        at
        for at, (line, following) in enumerate(pairwise(block), start=1)
        if not _runs_on(line, following)
        and (
            (
                _LIST_ITEM.match(following)
                and (_LIST_ITEM.match(block[0]) or may_end_paragraph(line.rstrip()))
            )
            or (indent_of(following) > margin and not hangs)
        )
    ]
    return [block[start:end] for start, end in pairwise([0, *starts, len(block)])]
