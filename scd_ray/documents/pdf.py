"""PDF, which has lines at places but no paragraphs: those are inferred from the layout."""

import math
import re
from collections import Counter
from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

from scd_ray.documents.document import Document, Role
from scd_ray.documents.pdf_process import pages_of
from scd_ray.documents.roles import reads_as_prose
from scd_ray.documents.wrapping import ends_sentence, unwrap
from scd_ray.errors import DocumentError

_MARGIN = 0.12  # of the page's height: where headers and footers are looked for
_PAGE_NUMBER = re.compile(
    r"[-\u2013 ]*(?:page )?(?:#|[ivx]{1,6})(?: ?(?:of|/) ?#)?[-\u2013 ]*|\w+ #"
)
_NOTE_MARK = re.compile(r"[\d*\u2020\u2021]")
_BULLET = re.compile(r"^[\u2022\u25e6\u25aa\uf0b7\uf0a7] ?")


class _Line(NamedTuple):
    text: str
    left: float
    right: float
    top: float
    size: float
    bold: bool
    fixed: bool
    page: int
    from_edge: float  # as a share of the page's height


def read_pdf(data: bytes) -> Document:
    lines = _without_furniture(_extract(data))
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
        (text, layout.role(paragraph))
        for paragraph in paragraphs
        if reads_as_prose(text := _text(paragraph, words)) or paragraph[0].fixed <= layout.fixed
    ]
    return Document.of(blocks, "the PDF holds no prose")


def _extract(data: bytes) -> list[_Line]:
    if b"%%EOF" not in data.rstrip(b"\0")[-2048:]:
        raise DocumentError("the PDF is cut off or damaged")
    return [
        _Line._make([*line, number, 0.5 - abs(line[3] / page["height"] - 0.5)])
        for number, page in enumerate(pages_of(data))
        for line in page["lines"]
    ]


def _without_furniture(lines: list[_Line]) -> list[_Line]:
    """Headers and footers: in a margin, and page numbers or the same on several pages."""

    def key(line: _Line) -> tuple[str, int]:
        return re.sub(r"\d+", "#", line.text.lower()), round(line.top / 4)

    seen = Counter(key(line) for line in lines if line.from_edge < _MARGIN)

    def is_furniture(line: _Line) -> bool:
        # A lone page has no repeats to go by, only a short line very near its edge.
        alone = lines[-1].page == 0 and line.from_edge < _MARGIN / 1.8 and len(line.text) < 60
        return (
            seen[key(line)] > 1
            or bool(_PAGE_NUMBER.fullmatch(key(line)[0]))
            or (alone and not ends_sentence(line.text))
        )

    return [line for line in lines if not (line.from_edge < _MARGIN and is_furniture(line))]


class _Layout:
    """The body text's type, spacing and columns."""

    def __init__(self, lines: list[_Line]) -> None:
        self.size = _commonest((line.size, len(line.text)) for line in lines)
        self.fixed = bool(_commonest((line.fixed, len(line.text)) for line in lines))
        self._bold = bool(_commonest((line.bold, len(line.text)) for line in lines))
        body = [line for line in lines if line.size == self.size]
        steps = [
            (round(b.top - a.top, 0), 1 if ends_sentence(a.text) else 4)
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

    def without_footnotes(self, lines: list[_Line]) -> list[_Line]:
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

    def starts_paragraph(self, paragraph: list[_Line], line: _Line) -> bool:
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
        if not follows_below and ends_sentence(last.text) and not line.text[0].islower():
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
            len(paragraph) > 1 or not ends_sentence(last.text)
        )
        early = self._ends_early(last, line, inset=self._indent(last) if is_block else 0)
        return early and (ends_sentence(last.text) or last.right - last.left < 0.7 * self._width)

    def role(self, paragraph: list[_Line]) -> Role:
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

    def _indent(self, line: _Line) -> float:
        return min((line.left - edge for edge in self._edges if edge < line.left + 2), default=0)

    def _ends_early(self, line: _Line, following: _Line, inset: float) -> bool:
        """Whether the next line's first word would have fitted on this one."""
        return self._room(line) - inset > 1.5 * _first_word_width(following)

    def _room(self, line: _Line) -> float:
        return self._width - self._indent(line) - (line.right - line.left)


def _first_word_width(line: _Line) -> float:
    return (line.right - line.left) / len(line.text) * (len(line.text.split()[0]) + 1.5)


def _text(paragraph: list[_Line], words: Counter[str]) -> str:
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
