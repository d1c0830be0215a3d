"""The lines of a PDF, and which of them are headers, footers, numbers or watermarks."""

import re
from collections import Counter, defaultdict
from statistics import median
from typing import NamedTuple

from scd_ray.documents.sentences import may_end_paragraph

_MARGIN = 0.12  # of the page's height: where headers and footers are looked for
_PAGE_NUMBER = re.compile(
    r"[-\u2013\u2014(\[ ]*(?:page |p\. ?)?(?:#|[ivx]{1,6})(?: ?(?:of|/) ?#)?[-\u2013\u2014)\] ]*"
)
_NUMBER = re.compile("[0-9]+")
_NAME_AND_NUMBER = re.compile(r"\w+ #")


class Line(NamedTuple):
    """A line of text, with its place in points from the top left of its page, and its type."""

    text: str
    left: float
    right: float
    top: float
    size: float
    bold: bool
    fixed: bool
    pale: bool
    page: int
    depth: float  # from 0 at the top of the page to 1 at its foot


def without_furniture(lines: list[Line]) -> list[Line]:
    """Drop the page numbers, the watermarks, and the lines that recur in the margins."""
    if not lines:
        return []
    patterns = [_NUMBER.sub("#", line.text.lower()) for line in lines]
    places = [(pattern, round(line.top / 4)) for pattern, line in zip(patterns, lines, strict=True)]
    repeats, pages = Counter(places), lines[-1].page + 1
    text = [line for line in lines if len(line.text) > 20] or lines
    body_size, is_pale = median(line.size for line in text), median(line.pale for line in text)
    by_page = defaultdict(list)
    for line, pattern in zip(lines, patterns, strict=True):
        if not _PAGE_NUMBER.fullmatch(pattern):
            by_page[line.page].append(line)

    def is_furniture(line: Line, place: tuple[str, int]) -> bool:
        if _PAGE_NUMBER.fullmatch(place[0]):
            return _is_outside(line, by_page[line.page])
        is_watermark = line.size > 1.5 * body_size and line.pale > is_pale
        if is_watermark or repeats[place] > max(2, 0.6 * pages):
            return True
        from_edge = min(line.depth, 1 - line.depth)
        # A lone page has no repeats to go by, only a short line very near its edge.
        alone = pages == 1 and from_edge < _MARGIN / 1.8 and len(line.text) < 60
        return from_edge < _MARGIN and (
            repeats[place] > 1
            or bool(_NAME_AND_NUMBER.fullmatch(place[0]))
            or (alone and not may_end_paragraph(line.text))
        )

    return [line for line, at in zip(lines, places, strict=True) if not is_furniture(line, at)]


def _is_outside(number: Line, others: list[Line]) -> bool:
    """Tell whether a lone number lies in a margin: beside the text, above it or below it."""
    if min(number.depth, 1 - number.depth) < _MARGIN:
        return True
    wide = [line for line in others if len(line.text) > 20]
    is_beside = not any(line.left < number.right and number.left < line.right for line in wide)
    return is_beside or not min(w.top for w in wide) <= number.top <= max(w.top for w in wide)
