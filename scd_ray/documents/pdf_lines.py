"""A program that takes PDFs, each after its size, and prints their lines and places as JSON.

It runs apart, under a cap on memory, since a small PDF can unpack to any size or crash its parser.
"""

import ctypes
import json
import sys
from collections import Counter
from collections.abc import Iterator
from typing import Any

import pypdfium2
from pypdfium2 import raw

MOST_PAGES = 5000
MOST_MEMORY = 1 << 30
_HYPHEN_AT_LINE_END = 2  # PDFium's mark for it


def _lines(page: Any) -> Iterator[list[Any]]:
    """Text, left, right, baseline from the top, font size, and whether bold or fixed-width."""
    text, height = page.get_textpage(), page.get_height()
    x, y = ctypes.c_double(), ctypes.c_double()
    line: list[tuple[int, str]] = []
    baseline = size = 0.0
    for index in range(raw.FPDFText_CountChars(text)):
        code = raw.FPDFText_GetUnicode(text, index)
        character = "-" if code == _HYPHEN_AT_LINE_END else chr(min(code, 0x10FFFF))
        if character.isspace():
            line += [(index, " ")] if line else []
            continue
        raw.FPDFText_GetCharOrigin(text, index, x, y)
        if line and abs(y.value - baseline) > 0.7 * size:
            yield _measured(text, line, height)
            line = []
        if not line:
            baseline, size = y.value, _size(text, index)
        line.append((index, character))
    if line:
        yield _measured(text, line, height)


def _measured(text: Any, line: list[tuple[int, str]], height: float) -> list[Any]:
    shown = [index for index, character in line if character != " "]
    first, last = raw.FS_RECTF(), raw.FS_RECTF()
    raw.FPDFText_GetLooseCharBox(text, shown[0], first)
    raw.FPDFText_GetLooseCharBox(text, shown[-1], last)
    x, y = ctypes.c_double(), ctypes.c_double()
    raw.FPDFText_GetCharOrigin(text, shown[len(shown) // 2], x, y)
    sample = shown[:: len(shown) // 5 + 1]
    size = Counter(round(_size(text, index), 1) for index in sample).most_common(1)[0][0]
    fonts = [_font(text, index) for index in sample]
    bold = all("bold" in font for font in fonts)
    fixed = all(
        any(name in font for name in ("mono", "courier", "consolas", "cmtt")) for font in fonts
    )
    words = " ".join("".join(character for _, character in line).split())
    return [words, first.left, last.right, height - y.value, size, bold, fixed]


def _size(text: Any, index: int) -> float:
    matrix = raw.FS_MATRIX()
    raw.FPDFText_GetMatrix(text, index, matrix)
    return float(raw.FPDFText_GetFontSize(text, index) * abs(complex(matrix.c, matrix.d))) or 1.0


def _font(text: Any, index: int) -> str:
    name = ctypes.create_string_buffer(128)
    raw.FPDFText_GetFontInfo(text, index, name, len(name), ctypes.c_int())
    return name.value.decode("latin-1").lower()


def _read(data: bytes) -> dict[str, Any]:
    try:
        pdf = pypdfium2.PdfDocument(data)
        if len(pdf) > MOST_PAGES:
            return {"error": f"too large: {len(pdf):,} pages, and the limit is {MOST_PAGES:,}"}
        pages = []
        for page in pdf:
            pages.append({"height": page.get_height(), "lines": list(_lines(page))})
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
