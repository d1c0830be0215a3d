"""PDF, which has lines at places but no paragraphs: those are inferred from the layout."""

import math
import re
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
    words = Counter(re.findall(r"[\w-]+", " ".join(line.text for line in lines).lower()))
    blocks = [
        Block(text, layout.role(paragraph))
        for paragraph in paragraphs
        if reads_as_prose(text := _text(paragraph, words)) or paragraph[0].fixed <= layout.fixed
    ]
    return document_of(blocks, "the PDF holds no prose")


def _extract(data: bytes) -> list[Line]:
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
        self.fixed = bool(_commonest((line.fixed, len(line.text)) for line in lines))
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
        self._edges = [left for left, count in full.items() if count >= max(full.values()) / 3]
        self._lowest_body = {
            line.page: line.top for line in sorted(body, key=lambda line: line.top)
        }
        self._foot = max(self._lowest_body.values())
        self._justified = self._width - widths[len(widths) // 2] < 0.5

    def without_footnotes(self, lines: list[Line]) -> list[Line]:
        """Notes are in small type below the body, from a line that starts with a mark."""
        kept, page_in_notes = [], None
        for line in lines:
            below = line.size < 0.9 * self.size and line.top > self._lowest_body.get(
                line.page, math.inf
            )
            if below and _NOTE_MARK.match(line.text):
                page_in_notes = line.page
            if not (below and line.page == page_in_notes):
                kept.append(line)
        return kept

    def starts_paragraph(self, paragraph: list[Line], line: Line) -> bool:
        last = paragraph[-1]
        other_type = abs(line.size - last.size) > 0.6 or (line.bold, line.fixed) != (
            last.bold,
            last.fixed,
        )
        if other_type or _BULLET.match(line.text):
            return True
        follows_below = line.page == last.page and line.top > last.top
        if follows_below and line.top - last.top > 1.2 * self._leading * max(
            line.size / self.size, 1
        ):
            return True
        # The space between paragraphs does not show at the foot of a page, but lesser signs do.
        if not follows_below and may_end_paragraph(last.text) and not line.text[0].islower():
            page_has_room = last.top < self._foot - 0.5 * self._leading
            if page_has_room or self._room(last) > (
                2 if self._justified else _first_word_width(line)
            ):
                return True
        shift = self._indent(line) - self._indent(last)
        if abs(shift) > 0.7 * self.size:
            # A first line may be indented or hang; after it, any shift starts a paragraph.
            return len(paragraph) > 1 or self._ends_early(last, line, inset=0)
        is_block = self._indent(last) > self.size and (
            len(paragraph) > 1 or not may_end_paragraph(last.text)
        )
        early = self._ends_early(last, line, inset=self._indent(last) if is_block else 0)
        return early and (
            may_end_paragraph(last.text) or last.right - last.left < 0.7 * self._width
        )

    def role(self, paragraph: list[Line]) -> Role:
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

    def _indent(self, line: Line) -> float:
        return min((line.left - edge for edge in self._edges if edge < line.left + 2), default=0)

    def _ends_early(self, line: Line, following: Line, inset: float) -> bool:
        """Whether the next line's first word would have fitted on this one."""
        return self._room(line) - inset > 1.5 * _first_word_width(following)

    def _room(self, line: Line) -> float:
        return self._width - self._indent(line) - (line.right - line.left)


def _first_word_width(line: Line) -> float:
    return (line.right - line.left) / len(line.text) * (len(line.text.split()[0]) + 1.5)


def _text(paragraph: list[Line], words: Counter[str]) -> str:
    """A word that the typesetter broke is mended if the document has it whole elsewhere."""
    lines = [_BULLET.sub("", paragraph[0].text)]
    for line in paragraph[1:]:
        head, tail = re.search(r"(\w+)-$", lines[-1][-40:]), re.match(r"\w+", line.text)
        if head and tail and words[(head[1] + tail[0]).lower()]:
            lines[-1] = lines[-1][:-1] + line.text
        else:
            lines.append(line.text)
    return unwrap(lines)


def _commonest(weighted: Iterable[tuple[float, int]]) -> float:
    totals: Counter[float] = Counter()
    for value, weight in weighted:
        totals[value] += weight
    return totals.most_common(1)[0][0]
