"""Read PDF, which has lines at places but no paragraphs: those are inferred from the layout."""

import math
import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable
from itertools import pairwise

from scd_ray.documents.blocks import Block, document_of
from scd_ray.documents.document import Document, Role
from scd_ray.documents.english import reads_as_prose
from scd_ray.documents.pdf_furniture import Line, without_furniture
from scd_ray.documents.pdf_process import pages_of
from scd_ray.documents.sentences import may_end_paragraph
from scd_ray.documents.wrapping import unwrap
from scd_ray.errors import DocumentError

_NOTE_MARK = re.compile(r"[\d*\u2020\u2021]")
_BULLET = re.compile(r"^[\u2022\u25e6\u25aa\uf0b7\uf0a7] ?")


def read_pdf(data: bytes) -> Document:
    """Read a PDF's paragraphs, without headers, footers, notes, or code that is not prose."""
    lines = without_furniture(_extract(data))
    if not lines:
        raise DocumentError("the PDF holds no text; if it is a scan, run OCR on it first")
    layout = _Layout(lines)
    lines = layout.without_footnotes(lines)
    paragraphs = [[lines[0]]]
    for line in lines[1:]:
        if layout.starts_paragraph(paragraphs[-1], line):
            paragraphs.append([])
        paragraphs[-1].append(line)
    words = _words_in(lines) if any(line.text.endswith("-") for line in lines) else set()
    blocks = [
        Block(text, layout.role(paragraph))
        for paragraph in paragraphs
        if (text := _text(paragraph, words))
        and (not layout.is_code(paragraph) or reads_as_prose(text))
    ]
    return document_of(blocks, "the PDF holds no prose")


def _extract(data: bytes) -> list[Line]:
    """Return the lines of all pages in order."""
    # Some programs add bytes after the end. A cut-off file has an earlier end at most.
    end = data.rfind(b"%%EOF")
    if end < 0 or b" obj" in data[end:]:
        raise DocumentError("the PDF is cut off or damaged")
    return [
        Line._make([*line, number, line[3] / page["height"]])
        for number, page in enumerate(pages_of(data[: end + len(b"%%EOF")]))
        for line in page["lines"]
    ]


class _Layout:
    """The body text's type, spacing and columns."""

    def __init__(self, lines: list[Line]) -> None:
        self.size = _commonest((line.size, len(line.text)) for line in lines)
        self._fixed = bool(_commonest((line.fixed, len(line.text)) for line in lines))
        self._bold = bool(_commonest((line.bold, len(line.text)) for line in lines))
        body = [line for line in lines if line.size == self.size]
        steps = [
            (round(b.top - a.top, 0), 1 if may_end_paragraph(a.text) else 4)
            for a, b in pairwise(body)
            if b.top > a.top and a.page == b.page
        ]
        self._leading = _commonest(steps) if steps else 1.2 * self.size
        widths = sorted(line.right - line.left for line in body)
        self._width = widths[len(widths) * 9 // 10]
        # The left edges of full lines: one, or one for each column and for odd and even pages.
        full = Counter(
            round(line.left)
            for line in body
            if line.right - line.left > self._width - 1.5 * self.size
        )
        self._edges = sorted(left for left, n in full.items() if n >= max(full.values()) / 3)
        self._lowest_body = {
            line.page: line.top for line in sorted(body, key=lambda line: line.top)
        }
        self._foot = max(self._lowest_body.values())
        self._justified = self._width - widths[len(widths) // 2] < 0.5

    def without_footnotes(self, lines: list[Line]) -> list[Line]:
        """Drop the small type below the body of a page, from a line that starts with a mark."""
        kept, page_in_notes = [], None
        for line in lines:
            is_small = line.size < 0.9 * self.size
            below = is_small and line.top > self._lowest_body.get(line.page, math.inf)
            if below and _NOTE_MARK.match(line.text):
                page_in_notes = line.page
            if not (below and line.page == page_in_notes):
                kept.append(line)
        return kept

    def starts_paragraph(self, paragraph: list[Line], line: Line) -> bool:
        """Tell whether a line begins a new paragraph, after the lines of this one."""
        last = paragraph[-1]
        if abs(line.size - last.size) > 0.6 or (line.bold, line.fixed) != (last.bold, last.fixed):
            return True
        if _BULLET.match(line.text):
            return True
        if line.page == last.page and line.top > last.top:
            if line.top - last.top > 1.2 * self._leading * max(line.size / self.size, 1):
                return True
        elif self._ends_with_column(last, line):
            return True
        indent = self._indent(last)
        if abs(self._indent(line) - indent) > 0.7 * self.size:
            # A first line may be indented or hang; after it, any shift starts a paragraph.
            return len(paragraph) > 1 or self._ends_early(last, line, inset=0)
        is_block = indent > self.size and (len(paragraph) > 1 or not may_end_paragraph(last.text))
        if not self._ends_early(last, line, inset=indent if is_block else 0):
            return False
        return may_end_paragraph(last.text) or last.right - last.left < 0.7 * self._width

    def is_code(self, paragraph: list[Line]) -> bool:
        """Tell whether a paragraph has fixed-width type, where the body has not."""
        return paragraph[0].fixed and not self._fixed

    def role(self, paragraph: list[Line]) -> Role:
        """Tell a heading by its type, and a block quotation by its even indent."""
        first = paragraph[0]
        if len(paragraph) <= 3 and (first.size > 1.1 * self.size or first.bold > self._bold):
            return Role.HEADING
        indents = [self._indent(line) for line in paragraph]
        is_block = (
            len(paragraph) > 1
            and min(indents) > 1.5 * self.size
            and max(indents) - min(indents) < 2
        )
        return Role.QUOTATION if is_block and not _BULLET.match(first.text) else Role.PROSE

    def _ends_with_column(self, last: Line, following: Line) -> bool:
        """Tell whether a paragraph ends at the foot of a column, where no gap can show it."""
        if not may_end_paragraph(last.text) or following.text[0].islower():
            return False
        page_has_room = last.top < self._foot - 0.5 * self._leading
        least_room = 2 if self._justified else _first_word_width(following)
        return page_has_room or self._room(last) > least_room

    def _indent(self, line: Line) -> float:
        """Return how far a line begins from the nearest left edge of a column."""
        column = bisect_left(self._edges, line.left + 2)
        return line.left - self._edges[column - 1] if column else 0

    def _ends_early(self, line: Line, following: Line, inset: float) -> bool:
        """Tell whether the next line's first word would have fitted on this one."""
        return self._room(line) - inset > 1.5 * _first_word_width(following)

    def _room(self, line: Line) -> float:
        """Return the width that is left free at the end of a line."""
        return self._width - self._indent(line) - (line.right - line.left)


def _first_word_width(line: Line) -> float:
    return (line.right - line.left) / len(line.text) * (len(line.text.partition(" ")[0]) + 1.5)


def _text(paragraph: list[Line], words: set[str]) -> str:
    """Join a paragraph's lines, and mend a broken word if the document has it whole elsewhere."""
    lines = [_BULLET.sub("", paragraph[0].text)]
    for line in paragraph[1:]:
        if lines[-1].endswith("-") and _joined_word(lines[-1], line.text) in words:
            lines[-1] = lines[-1][:-1] + line.text
        else:
            lines.append(line.text)
    return unwrap(lines)


def _joined_word(line: str, following: str) -> str | None:
    """Return the word that a hyphen at the end of a line may have broken."""
    head, tail = re.search(r"(\w+)-$", line[-40:]), re.match(r"\w+", following)
    return (head[1] + tail[0]).lower() if head and tail else None


def _words_in(lines: list[Line]) -> set[str]:
    distinct = set(" ".join(line.text for line in lines).lower().split())
    return set(re.findall(r"[\w-]+", " ".join(distinct)))


def _commonest(weighted: Iterable[tuple[float, int]]) -> float:
    totals: Counter[float] = Counter()
    for value, weight in weighted:
        totals[value] += weight
    return totals.most_common(1)[0][0]
