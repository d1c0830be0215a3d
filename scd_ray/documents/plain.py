"""Read plain text, however it was saved or wrapped, and PAN's problem files."""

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
_MOST_BYTES_PER_CHARACTER = 4
_SAMPLE_LENGTH = 8192  # characters that are checked for signs of binary data
_CHARACTERS_PER_CONTROL = 50  # text with control characters more often than this is binary
_LONG_PARAGRAPH = 100  # characters; shorter ones, such as titles, do not show the usual indent
_QUOTATION_INDENT = 4  # spaces beyond the usual indent


def _as_windows_1252(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


# Bytes that are not UTF-8 are read as Windows saves them, be they a whole file's or one stray.
WINDOWS_1252 = "scd-ray-windows-1252"
codecs.register_error(WINDOWS_1252, _as_windows_1252)


def decode(data: bytes) -> str:
    """Decode text saved as UTF-8, UTF-16 or Windows-1252, and refuse binary data."""
    within_limit(len(data), _MOST_BYTES_PER_CHARACTER * MOST_CHARACTERS, "bytes of text")
    if b"\0" in data and not data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise _not_text()
    text: str = webencodings.decode(data, webencodings.UTF8, WINDOWS_1252)[0]
    sample = text[:_SAMPLE_LENGTH]
    if "\0" in text or len(_CONTROL.findall(sample)) > 2 + len(sample) / _CHARACTERS_PER_CONTROL:
        raise _not_text()
    return text


def split_problem(text: str, at_blank_lines: bool = False) -> Document:
    """Split a PAN problem into the units that its truth counts.

    Each line is a unit, except in the data of 2020, where blank lines part them.
    """
    blocks = _blocks(_lines(text))
    units = blocks if at_blank_lines else [[line] for block in blocks for line in block]
    paragraphs = list(map("\n".join, units))
    return Document(paragraphs, is_problem=True, text=text, spans=_spans(units, text))


def split_text(text: str, breaks: Breaks = Breaks.AUTO) -> Document:
    """Split plain text into paragraphs, unwrapping its lines and marking block quotations.

    If one paragraph holds nearly all the text, it is cut into pieces at the ends of sentences.
    """
    within_limit(len(text), MOST_CHARACTERS, "characters")
    blocks = _paragraphs(text, breaks)
    spans = _spans(blocks, text)
    quoted = _block_quotations(blocks)
    for at in quoted:
        blocks[at][1:] = [line.lstrip("> \t") or line for line in blocks[at][1:]]
    paragraphs = list(map(unwrap, blocks))
    if (unbroken := unbroken_paragraph(paragraphs)) is not None and unbroken not in quoted:
        start, end = spans[unbroken]
        pieces = [[start + a, start + b] for a, b in cut_at_sentences(text[start:end])]
        spans[unbroken : unbroken + 1] = pieces
        paragraphs[unbroken : unbroken + 1] = [unwrap(text[a:b].splitlines()) for a, b in pieces]
        quoted = [at + len(pieces) - 1 if at > unbroken else at for at in quoted]
    return Document(paragraphs, dict.fromkeys(quoted, Role.QUOTATION), text=text, spans=spans)


def _not_text() -> DocumentError:
    return DocumentError("binary data, not text (or UTF-16 without a byte-order mark)")


def _paragraphs(text: str, breaks: Breaks) -> list[Lines]:
    """Return the lines of each paragraph."""
    if not text.isascii():
        text = _OTHER_LINE_ENDS.sub("\n", text.removeprefix("\ufeff"))
    lines = _lines(text)
    blocks = _blocks(lines)
    if breaks == Breaks.AUTO and _is_double_spaced(blocks):
        # Drop the blank line after each line of text. Only further ones part the paragraphs.
        pairs = pairwise(["", *lines])
        blocks = _blocks([line for previous, line in pairs if line.strip() or not previous.strip()])
    if breaks == Breaks.AUTO and (width := wrap_width(blocks)):
        return wrapped_paragraphs(blocks, width)
    if breaks == Breaks.BLANK_LINES:
        return blocks
    return [[line] for block in blocks for line in block]


def _spans(paragraphs: list[Lines], text: str) -> list[list[int]]:
    """Find each paragraph in the text. Only white space lies between one line and the next."""
    spans, end = [], 0
    for lines in paragraphs:
        start = -1
        for line in map(str.strip, lines):
            at = text.index(line[0], end)
            end = at + len(line)
            if start < 0:
                start = at
        spans.append([start, end])
    return spans


def _is_double_spaced(blocks: list[Lines]) -> bool:
    """Tell whether a text is hard-wrapped with a blank line after every line."""
    lone_lines = all(len(block) == 1 for block in blocks)
    return lone_lines and bool(wrap_width([[line for [line] in blocks]]))


def _block_quotations(blocks: list[Lines]) -> list[int]:
    """Return the indices of the paragraphs that begin with ">" or are indented more than most."""
    quoted = [at for at, block in enumerate(blocks) if block[0].lstrip().startswith("> ")]
    if not any(block[0][0] in " \t" for block in blocks):
        return quoted
    indents = [min(map(indent_of, block)) for block in blocks]
    long_indents = sorted(
        indent
        for indent, block in zip(indents, blocks, strict=True)
        if sum(map(len, block)) > _LONG_PARAGRAPH
    )
    usual = long_indents[len(long_indents) * 2 // 3] if long_indents else 0
    return quoted + [at for at, indent in enumerate(indents) if indent >= usual + _QUOTATION_INDENT]


def _lines(text: str) -> list[str]:
    # PAN's lines may hold a carriage return, so one ends a line only where most lines end so.
    text = text.replace("\r\n", "\n")
    if text.count("\r") > 2 * text.rstrip().count("\n"):
        text = text.replace("\r", "\n")
    return text.split("\n")


def _blocks(lines: list[str]) -> list[Lines]:
    """Group the lines that lie between blank ones."""
    groups = groupby(lines, lambda line: bool(line.strip()))
    return [list(block) for has_text, block in groups if has_text]
