"""A program that takes PDFs, each after its size, and prints their lines and places as JSON.

It runs apart, under a cap on memory, since a small PDF can unpack to any size or crash its parser.
"""

import ctypes
import json
import math
import re
import sys
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import pypdfium2
from pypdfium2 import raw

MOST_PAGES = 5000
MOST_MEMORY = 1 << 30
_HYPHENS_AT_LINE_ENDS = str.maketrans("\x02\ufffe", "--")  # PDFium's marks for them
_PIECE = re.compile(r"[^\s\x02\ufffe][^\r\n\x02\ufffe]*[\x02\ufffe]?")
_LEADING_NUMBER, _TRAILING_NUMBER = re.compile(r"\d{1,4} +(?=\S)"), re.compile(r" \d{1,4}$")
_QUOTATION_MARK = re.compile("[\"\u201c\u201d\u00ab\u00bb]|^['\u2018]|['\u2019]$")
_FIXED_WIDTH = re.compile("mono|courier|consolas|cmtt")
_INVISIBLE = "\ufdd0{}\ufdd1"  # as in blocks.py, which this program does not import
_SMALLEST_TYPE = 3  # points
_WHITE, _PALE = 0xF0, 0xA0  # the least of red, green and blue


@dataclass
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


class _Page:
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
        """Give the lines that run the way most text does. The others are stamps and watermarks."""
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
        text = self._characters[start:end]
        size, angle = self._type(start)
        leading = _LEADING_NUMBER.match(text)
        trailing = _TRAILING_NUMBER.search(text, max(0, len(text) - 6))
        for cut in (leading and start + leading.end(), trailing and start + trailing.start() + 1):
            if cut:
                before = start + len(self._characters[start:cut].rstrip())
                if self._edges(cut, angle)[0] - self._edges(before - 1, angle)[1] > 0.8 * size:
                    yield from self._split(start, before)
                    yield from self._split(cut, end)
                    return
        baseline = self._baseline(start, angle)
        if abs(self._baseline(end - 1, angle) - baseline) > 0.7 * max(size, self._type(end - 1)[0]):
            shown = [at for at in range(start, end) if not self._characters[at].isspace()]
            for before, at in pairwise(shown):
                if abs(self._baseline(at, angle) - self._baseline(before, angle)) > 0.7 * size:
                    yield self._measured(start, before + 1)
                    start = at
        yield self._measured(start, end)

    def _measured(self, start: int, end: int) -> _Piece:
        characters = self._characters
        places = [start + (end - start) * part // 6 for part in (1, 3, 5)]
        sample = [at if not characters[at].isspace() else start for at in places]
        size, angle = sorted(map(self._type, sample))[1]
        fonts = [self._font(at) for at in sample]
        text = _QUOTATION_MARK.sub(
            lambda mark: self._as_seen(mark[0], start + mark.start()), characters[start:end]
        )
        lightness = self._lightness(sample[1])
        text = " ".join(text.translate(_HYPHENS_AT_LINE_ENDS).split())
        return _Piece(
            text,
            self._edges(start, angle)[0],
            self._edges(end - 1, angle)[1],
            self._baseline(sample[1], angle),
            round(size, 1),
            all("bold" in font for font in fonts),
            all(map(_FIXED_WIDTH.search, fonts)),
            lightness >= _PALE,
            angle,
        )

    def _as_seen(self, character: str, index: int) -> str:
        is_unseen = self._lightness(index) >= _WHITE or self._type(index)[0] < _SMALLEST_TYPE
        return _INVISIBLE.format(character) if is_unseen else character

    def _type(self, index: int) -> tuple[float, int]:
        """Give a character's size in points, and the angle of its line."""
        matrix = self._matrix
        raw.FPDFText_GetMatrix(self._text, index, matrix)
        size = raw.FPDFText_GetFontSize(self._text, index) * math.hypot(matrix.c, matrix.d)
        return abs(size) or 1.0, round(math.degrees(math.atan2(matrix.b, matrix.a)))

    def _baseline(self, index: int, angle: int) -> float:
        raw.FPDFText_GetCharOrigin(self._text, index, self._x, self._y)
        return _turned(self._x.value, self._y.value, angle)[1]

    def _edges(self, index: int, angle: int) -> list[float]:
        box = self._box
        raw.FPDFText_GetLooseCharBox(self._text, index, box)
        return sorted(
            [_turned(box.left, box.bottom, angle)[0], _turned(box.right, box.top, angle)[0]]
        )

    def _font(self, index: int) -> str:
        raw.FPDFText_GetFontInfo(self._text, index, self._name, len(self._name), self._flags)
        return self._name.value.decode("latin-1").lower()

    def _lightness(self, index: int) -> float:
        """From 0 for black to 255 for white or transparent."""
        if not raw.FPDFText_GetFillColor(self._text, index, *self._color):
            return 0
        *channels, opacity = (value.value for value in self._color)
        return 255 - (255 - min(channels)) * opacity / 255


def _turned(x: float, y: float, angle: int) -> tuple[float, float]:
    if not angle:
        return x, y
    sine, cosine = math.sin(math.radians(angle)), math.cos(math.radians(angle))
    return x * cosine + y * sine, y * cosine - x * sine


def _without_overprinting(pieces: list[_Piece]) -> list[_Piece]:
    """Bold type is sometimes faked by printing the same text twice, a hair apart."""
    kept, printed = [], dict[str, list[_Piece]]()
    for piece in pieces:
        half = len(piece.text) // 2
        is_doubled = half > 10 and piece.text[:half].strip() == piece.text[half:].strip()
        if is_doubled and piece.right - piece.left < 0.3 * piece.size * len(piece.text):
            piece.text = piece.text[:half].strip()
        earlier = printed.setdefault(piece.text, [])
        distances = (
            math.hypot(p.left - piece.left, p.baseline - piece.baseline) for p in earlier[-50:]
        )
        if min(distances, default=math.inf) > 0.15 * piece.size:
            kept.append(piece)
            earlier.append(piece)
    return kept


def _joined(pieces: list[_Piece]) -> list[_Piece]:
    """Join the pieces that continue one line, as after a raised figure."""
    lines: list[_Piece] = []
    for piece in pieces:
        last = lines[-1] if lines else None
        size = max(piece.size, last.size) if last else 0
        gap = piece.left - last.right if last else 0
        is_margin_number = (
            last and gap > 0.8 * size and (piece.text.isdigit() or last.text.isdigit())
        )
        if (
            not last
            or abs(piece.baseline - last.baseline) > 0.7 * size
            or gap < -size
            or is_margin_number
        ):
            lines.append(piece)
            continue
        longer = piece if len(piece.text) > len(last.text) else last
        last.size, last.baseline, last.pale = longer.size, longer.baseline, longer.pale
        last.bold, last.fixed = last.bold and piece.bold, last.fixed and piece.fixed
        last.text += " " * (gap > 0.15 * size) + piece.text
        last.right = piece.right
    return lines


def _read(data: bytes) -> dict[str, Any]:
    try:
        pdf = pypdfium2.PdfDocument(data)
        if len(pdf) > MOST_PAGES:
            return {"error": f"too large: {len(pdf):,} pages, and the limit is {MOST_PAGES:,}"}
        pages = []
        for page in pdf:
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
    while size := sys.stdin.buffer.read(8):
        print(json.dumps(_read(sys.stdin.buffer.read(int.from_bytes(size)))), flush=True)
