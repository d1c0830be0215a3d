"""Plain text, however it was saved or wrapped, and PAN's problem files."""

import codecs
import re
from itertools import groupby, pairwise

import webencodings

from scd_ray.documents.document import MOST_CHARACTERS, Breaks, Document, Role, within_limit
from scd_ray.documents.sentences import cut_at_sentences, unbroken_paragraph
from scd_ray.documents.wrapping import Lines, indent_of, unwrap, wrap_width, wrapped_paragraphs
from scd_ray.errors import DocumentError

_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1a\x1c-\x1f]")
_OTHER_LINE_ENDS = re.compile("[\x85\u2028\u2029]")


def _as_windows_1252(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


# Bytes that are not UTF-8 are read as Windows saves them, be they a whole file's or one stray.
WINDOWS_1252 = "scd-ray-windows-1252"
codecs.register_error(WINDOWS_1252, _as_windows_1252)


def decode(data: bytes) -> str:
    within_limit(len(data), 4 * MOST_CHARACTERS, "bytes of text")
    if b"\0" in data and not data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise _not_text()
    text: str = webencodings.decode(data, webencodings.UTF8, WINDOWS_1252)[0]
    sample = text[:8192]
    if "\0" in text or len(_CONTROL.findall(sample)) > 2 + len(sample) / 50:
        raise _not_text()
    return text


def split_problem(text: str, at_blank_lines: bool = False) -> Document:
    """PAN's units: a line each, or in 2020 what lies between blank lines."""
    blocks = _blocks(_lines(text))
    units = blocks if at_blank_lines else [[line] for block in blocks for line in block]
    return Document(list(map("\n".join, units)), {}, True, text, _spans(units, text))


def split_text(text: str, breaks: Breaks = Breaks.AUTO) -> Document:
    within_limit(len(text), MOST_CHARACTERS, "characters")
    blocks = _paragraphs(text, breaks)
    spans, quoted = _spans(blocks, text), _block_quotations(blocks)
    for at in quoted:
        blocks[at][1:] = [line.lstrip("> \t") or line for line in blocks[at][1:]]
    paragraphs = list(map(unwrap, blocks))
    if (long := unbroken_paragraph(paragraphs)) is not None and long not in quoted:
        start, end = spans[long]
        pieces = [[start + a, start + b] for a, b in cut_at_sentences(text[start:end])]
        spans[long : long + 1] = pieces
        paragraphs[long : long + 1] = [unwrap(text[a:b].splitlines()) for a, b in pieces]
        quoted = [at + (len(pieces) - 1) * (at > long) for at in quoted]
    return Document(paragraphs, dict.fromkeys(quoted, Role.QUOTATION), False, text, spans)


def _not_text() -> DocumentError:
    return DocumentError("binary data, not text (or UTF-16 without a byte-order mark)")


def _paragraphs(text: str, breaks: Breaks) -> list[Lines]:
    if not text.isascii():
        text = _OTHER_LINE_ENDS.sub("\n", text.removeprefix("\ufeff"))
    lines = _lines(text)
    blocks = _blocks(lines)
    if breaks == Breaks.AUTO and _is_double_spaced(blocks):
        # Only further blank lines part the paragraphs.
        blocks = _blocks([b for a, b in pairwise(["", *lines]) if b.strip() or not a.strip()])
    if breaks == Breaks.AUTO and (width := wrap_width(blocks)):
        return wrapped_paragraphs(blocks, width)
    return blocks if breaks == Breaks.BLANK_LINES else [[line] for b in blocks for line in b]


def _spans(paragraphs: list[Lines], text: str) -> list[list[int]]:
    """Find each paragraph in the text. Only white space lies between one line and the next."""
    spans, end = [], 0
    for lines in paragraphs:
        start = -1
        for line in map(str.strip, lines):
            at = text.index(line[0], end)
            start, end = at if start < 0 else start, at + len(line)
        spans.append([start, end])
    return spans


def _is_double_spaced(blocks: list[Lines]) -> bool:
    lone_lines = all(len(block) == 1 for block in blocks)
    return lone_lines and bool(wrap_width([[line for [line] in blocks]]))


def _block_quotations(blocks: list[Lines]) -> list[int]:
    """Those marked as in mail, and those indented further than most of the text is."""
    quoted = [at for at, block in enumerate(blocks) if block[0].lstrip().startswith("> ")]
    if not any(block[0][0] in " \t" for block in blocks):
        return quoted
    indents = [min(map(indent_of, block)) for block in blocks]
    long = sorted(n for n, block in zip(indents, blocks, strict=True) if sum(map(len, block)) > 100)
    usual = long[len(long) * 2 // 3] if long else 0
    return quoted + [at for at, indent in enumerate(indents) if indent >= usual + 4]


def _lines(text: str) -> list[str]:
    # PAN's lines may hold a carriage return, so one ends a line only where most lines end so.
    text = text.replace("\r\n", "\n")
    if text.count("\r") > 2 * text.rstrip().count("\n"):
        text = text.replace("\r", "\n")
    return text.split("\n")


def _blocks(lines: list[str]) -> list[Lines]:
    return [
        list(block) for filled, block in groupby(lines, lambda line: bool(line.strip())) if filled
    ]
