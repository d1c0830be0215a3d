"""A program that reads PDFs from its input, and prints their lines and places as JSON.

It runs apart, under a cap on memory, since a small PDF can unpack to any size or crash its parser.
A request is a line of JSON, `[size, share, shares]`, and then that many bytes of PDF. The answer
holds every page whose number leaves the remainder `share` when divided by `shares`.
"""

import ctypes
import json
import math
import re
import sys
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from typing import Any, NamedTuple

import pypdfium2
from pypdfium2 import raw

MOST_PAGES = 5000
MOST_MEMORY = 1 << 30
_HYPHENS_AT_LINE_ENDS = ("\x02", "\ufffe")  # PDFium's marks for them
_PIECE = re.compile(r"[^\s\x02\ufffe][^\r\n\x02\ufffe]*[\x02\ufffe]?")
_LEADING_NUMBER, _TRAILING_NUMBER = re.compile(r"\d{1,4} +(?=\S)"), re.compile(r" \d{1,4}$")
_QUOTATION_MARK = re.compile("[\"\u201c\u201d\u00ab\u00bb]|^['\u2018]|['\u2019]$")
_MARGIN_GAP, _OTHER_LINE = 0.8, 0.7  # in type sizes: across to a margin's number, and up or down
_FIXED_WIDTH = re.compile("mono|courier|consolas|cmtt")
_INVISIBLE = "\ufdd0{}\ufdd1"  # as in blocks.py, which this program does not import
_SMALLEST_TYPE = 3  # points
_WHITE, _PALE = 0xF0, 0xA0  # the least of red, green and blue


@dataclass(slots=True)
class _Piece:
    """Characters on one line. Places are as if the page were turned to make them upright."""

    text: str
    left: float
    right: float
    baseline: float
    size: float
    bold: bool
    fixed: bool
    pale: bool
    angle: int  # in degrees


class _Font(NamedTuple):
    is_bold: bool
    is_fixed: bool


class _Page:
    """Reads the lines of one page. Characters are known by PDFium's index of them."""

    def __init__(self, page: Any) -> None:
        self._corners = page.get_bbox()
        self._owner = page.get_textpage()
        self._text = self._owner.raw
        count = raw.FPDFText_CountChars(self._text)
        self._characters = self._owner.get_text_range(errors="replace") if count > 0 else ""
        if len(self._characters) != count:  # it skipped or merged some, so the indices are off
            codes = (raw.FPDFText_GetUnicode(self._text, index) for index in range(count))
            self._characters = "".join(chr(min(code, 0x10FFFF)) for code in codes)
        self._x, self._y = ctypes.c_double(), ctypes.c_double()
        self._box, self._matrix = raw.FS_RECTF(), raw.FS_MATRIX()
        self._name, self._flags = ctypes.create_string_buffer(128), ctypes.c_int()
        self._color = [ctypes.c_uint() for _ in "rgba"]

    def read(self) -> dict[str, Any]:
        """Return the lines that run the way most text does, leaving out stamps and watermarks."""
        pieces = list(self._pieces())
        lengths = Counter[int]()
        for piece in pieces:
            lengths[piece.angle] += len(piece.text)
        angle = lengths.most_common(1)[0][0] if pieces else 0
        left, bottom, right, top = self._corners
        low, high = sorted([_turned(left, bottom, angle)[1], _turned(right, top, angle)[1]])
        lines = _joined(_without_overprinting([p for p in pieces if abs(p.angle - angle) <= 3]))
        return {
            "angle": angle,
            "height": high - low or 1,
            "lines": [
                [p.text, p.left, p.right, high - p.baseline, p.size, p.bold, p.fixed, p.pale]
                for p in lines
            ],
        }

    def _pieces(self) -> Iterator[_Piece]:
        for match in _PIECE.finditer(self._characters):
            yield from self._split(match.start(), match.start() + len(match[0].rstrip()))

    def _split(self, start: int, end: int) -> Iterator[_Piece]:
        """Set apart a number in the margin, and whatever PDFium took from another line."""
        size, angle = self._type(start)
        for cut in self._cuts_at_numbers(start, end):
            before = start + len(self._characters[start:cut].rstrip())
            if self._edges(cut, angle)[0] - self._edges(before - 1, angle)[1] > _MARGIN_GAP * size:
                yield from self._split(start, before)
                yield from self._split(cut, end)
                return
        if self._is_one_object(start, end):
            yield self._measured_by_first(start, end, size, angle)
            return
        rise = abs(self._baseline(end - 1, angle) - self._baseline(start, angle))
        if rise > _OTHER_LINE * max(size, self._type(end - 1)[0]):
            shown = [at for at in range(start, end) if not self._characters[at].isspace()]
            for before, at in pairwise(shown):
                step = self._baseline(at, angle) - self._baseline(before, angle)
                if abs(step) > _OTHER_LINE * size:
                    yield self._measured_by_sample(start, before + 1)
                    start = at
        yield self._measured_by_sample(start, end)

    def _cuts_at_numbers(self, start: int, end: int) -> Iterator[int]:
        """Yield where the text begins after a leading number, and where a trailing one begins."""
        if leading := _LEADING_NUMBER.match(self._characters, start, end):
            yield leading.end()
        if trailing := _TRAILING_NUMBER.search(self._characters, max(start, end - 6), end):
            yield trailing.start() + 1

    def _is_one_object(self, start: int, end: int) -> bool:
        """Tell whether one instruction drew the first and the last character, and so the rest."""
        first = raw.FPDFText_GetTextObject(self._text, start)
        last = raw.FPDFText_GetTextObject(self._text, end - 1)
        return bool(first) and bytes(first) == bytes(last)

    def _measured_by_first(self, start: int, end: int, size: float, angle: int) -> _Piece:
        """Measure characters that are all alike, which takes half as many calls to PDFium."""
        lightness, text = self._lightness(start), self._characters[start:end]
        if lightness >= _WHITE or size < _SMALLEST_TYPE:
            text = _QUOTATION_MARK.sub(_INVISIBLE.format(r"\g<0>"), text)
        return self._piece(text, start, end, start, size, angle, [self._font(start)], lightness)

    def _measured_by_sample(self, start: int, end: int) -> _Piece:
        """Measure characters that may differ, by three of them."""
        places = [start + (end - start) * sixths // 6 for sixths in (1, 3, 5)]
        sample = [start if self._characters[at].isspace() else at for at in places]
        size, angle = sorted(map(self._type, sample))[1]
        text = _QUOTATION_MARK.sub(
            lambda mark: self._as_seen(mark[0], start + mark.start()), self._characters[start:end]
        )
        fonts, middle = list(map(self._font, sample)), sample[1]
        return self._piece(text, start, end, middle, size, angle, fonts, self._lightness(middle))

    def _piece(
        self,
        text: str,
        start: int,
        end: int,
        typical: int,
        size: float,
        angle: int,
        fonts: list[_Font],
        lightness: float,
    ) -> _Piece:
        """Make the piece for the characters from `start` to `end`, on the baseline of `typical`."""
        if text.endswith(_HYPHENS_AT_LINE_ENDS):
            text = f"{text[:-1]}-"
        return _Piece(
            text=" ".join(text.split()),
            left=self._edges(start, angle)[0],
            right=self._edges(end - 1, angle)[1],
            baseline=self._baseline(typical, angle),
            size=round(size, 1),
            bold=all(font.is_bold for font in fonts),
            fixed=all(font.is_fixed for font in fonts),
            pale=lightness >= _PALE,
            angle=angle,
        )

    def _as_seen(self, character: str, index: int) -> str:
        """Mark a character as invisible if it is white or tiny."""
        is_unseen = self._lightness(index) >= _WHITE or self._type(index)[0] < _SMALLEST_TYPE
        return _INVISIBLE.format(character) if is_unseen else character

    def _type(self, index: int) -> tuple[float, int]:
        """Return a character's size in points, and the angle of its line."""
        matrix = self._matrix
        raw.FPDFText_GetMatrix(self._text, index, matrix)
        size = raw.FPDFText_GetFontSize(self._text, index) * math.hypot(matrix.c, matrix.d)
        return abs(size) or 1.0, round(math.degrees(math.atan2(matrix.b, matrix.a)))

    def _baseline(self, index: int, angle: int) -> float:
        raw.FPDFText_GetCharOrigin(self._text, index, self._x, self._y)
        return _turned(self._x.value, self._y.value, angle)[1]

    def _edges(self, index: int, angle: int) -> tuple[float, float]:
        """Return a character's left and right edges."""
        box = self._box
        raw.FPDFText_GetLooseCharBox(self._text, index, box)
        one, other = _turned(box.left, box.bottom, angle)[0], _turned(box.right, box.top, angle)[0]
        return (one, other) if one < other else (other, one)

    def _font(self, index: int) -> _Font:
        raw.FPDFText_GetFontInfo(self._text, index, self._name, len(self._name), self._flags)
        return _font_named(self._name.value)

    def _lightness(self, index: int) -> float:
        """Return a character's lightness, from 0 for black to 255 for white or transparent."""
        red, green, blue, opacity = self._color
        if not raw.FPDFText_GetFillColor(self._text, index, red, green, blue, opacity):
            return 0
        return 255 - (255 - min(red.value, green.value, blue.value)) * opacity.value / 255


@lru_cache
def _font_named(name: bytes) -> _Font:
    lowered = name.decode("latin-1").lower()
    return _Font("bold" in lowered, bool(_FIXED_WIDTH.search(lowered)))


def _turned(x: float, y: float, angle: int) -> tuple[float, float]:
    """Return a point as it lies when the page is turned by an angle."""
    if not angle:
        return x, y
    sine, cosine = math.sin(math.radians(angle)), math.cos(math.radians(angle))
    return x * cosine + y * sine, y * cosine - x * sine


def _without_overprinting(pieces: list[_Piece]) -> list[_Piece]:
    """Drop text that is printed again a hair apart, as is sometimes done to fake bold type."""
    kept, printed = [], dict[str, list[_Piece]]()
    for piece in pieces:
        half = len(piece.text) // 2
        is_doubled = half > 10 and piece.text[:half].strip() == piece.text[half:].strip()
        if is_doubled and piece.right - piece.left < 0.3 * piece.size * len(piece.text):
            piece.text = piece.text[:half].strip()
        earlier = printed.setdefault(piece.text, [])
        if not earlier or all(_is_apart(piece, other) for other in earlier[-50:]):
            kept.append(piece)
            earlier.append(piece)
    return kept


def _is_apart(piece: _Piece, other: _Piece) -> bool:
    return math.hypot(other.left - piece.left, other.baseline - piece.baseline) > 0.15 * piece.size


def _continues(piece: _Piece, line: _Piece) -> bool:
    """Tell whether a piece goes on where a line has got to, and is no number in the margin."""
    size, gap = max(piece.size, line.size), piece.left - line.right
    if abs(piece.baseline - line.baseline) > _OTHER_LINE * size or gap < -size:
        return False
    return not (gap > _MARGIN_GAP * size and (piece.text.isdigit() or line.text.isdigit()))


def _joined(pieces: list[_Piece]) -> list[_Piece]:
    """Join the pieces that continue one line, as after a raised figure."""
    lines: list[_Piece] = []
    for piece in pieces:
        if not lines or not _continues(piece, lines[-1]):
            lines.append(piece)
            continue
        last = lines[-1]
        has_space = piece.left - last.right > 0.15 * max(piece.size, last.size)
        longer = piece if len(piece.text) > len(last.text) else last
        last.size, last.baseline, last.pale = longer.size, longer.baseline, longer.pale
        last.bold, last.fixed = last.bold and piece.bold, last.fixed and piece.fixed
        last.text += f" {piece.text}" if has_space else piece.text
        last.right = piece.right
    return lines


def _read(data: bytes, share: int, shares: int) -> dict[str, Any]:
    """Read one share of the pages, or say why the PDF cannot be read."""
    try:
        pdf = pypdfium2.PdfDocument(data)
        if len(pdf) > MOST_PAGES:
            return {"error": f"too large: {len(pdf):,} pages, and the limit is {MOST_PAGES:,}"}
        pages = []
        for number in range(share, len(pdf), shares):
            page = pdf[number]
            content = _Page(page).read()
            # PDFium orders text as the page is viewed, so the view must show it upright.
            if (angle := content["angle"] % 360) % 90 == 0 and angle != page.get_rotation():
                page.set_rotation(angle)
                content = _Page(page).read()
            pages.append(content)
            page.close()
        pdf.close()
    except pypdfium2.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            return {"error": "the PDF is encrypted; save a copy without a password"}
        return {"error": "the PDF is cut off or damaged"}
    return {"pages": pages}


if __name__ == "__main__":
    if sys.platform == "linux":
        import resource

        resource.setrlimit(resource.RLIMIT_AS, (MOST_MEMORY, MOST_MEMORY))
    while request := sys.stdin.buffer.readline():
        size, share, shares = json.loads(request)
        print(json.dumps(_read(sys.stdin.buffer.read(size), share, shares)), flush=True)
