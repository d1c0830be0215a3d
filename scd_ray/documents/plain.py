"""Plain text, however it was saved or wrapped, and PAN's problem files."""

import re
from itertools import groupby, pairwise

from scd_ray.documents.document import MOST_CHARACTERS, Breaks, Document, Role, within_limit
from scd_ray.documents.wrapping import Block, indent_of, unwrap, wrap_width, wrapped_paragraphs
from scd_ray.errors import DocumentError

_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1a\x1c-\x1f]")
_OTHER_LINE_ENDS = re.compile("[\x85\u2028\u2029]")


def decode(data: bytes) -> str:
    from bs4 import UnicodeDammit

    within_limit(len(data), 4 * MOST_CHARACTERS, "bytes of text")
    text = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""
    sample = text[:8192]
    if "\0" in text or len(_CONTROL.findall(sample)) > 2 + len(sample) / 50:
        raise DocumentError("binary data, not text (or UTF-16 without a byte-order mark)")
    return text


def split_problem(text: str, at_blank_lines: bool = False) -> Document:
    """PAN's units: a line each, or in 2020 what lies between blank lines."""
    lines = _lines(text)
    units = map("\n".join, _blocks(lines)) if at_blank_lines else filter(str.strip, lines)
    return Document(list(units), is_problem=True)


def split_text(text: str, breaks: Breaks = Breaks.AUTO) -> Document:
    within_limit(len(text), MOST_CHARACTERS, "characters")
    if not text.isascii():
        text = _OTHER_LINE_ENDS.sub("\n", text.removeprefix("\ufeff"))
    lines = _lines(text)
    blocks = _blocks(lines)
    if breaks == Breaks.AUTO and _is_double_spaced(blocks):
        # Only further blank lines part the paragraphs.
        blocks = _blocks([b for a, b in pairwise(["", *lines]) if b.strip() or not a.strip()])
    if breaks == Breaks.AUTO and (width := wrap_width(blocks)):
        blocks = wrapped_paragraphs(blocks, width)
    elif breaks != Breaks.BLANK_LINES:
        blocks = [[line] for block in blocks for line in block]
    quoted = _block_quotations(blocks)
    for at in quoted:
        blocks[at][1:] = [line.lstrip("> \t") or line for line in blocks[at][1:]]
    return Document([unwrap(block) for block in blocks], dict.fromkeys(quoted, Role.QUOTATION))


def _is_double_spaced(blocks: list[Block]) -> bool:
    lone_lines = all(len(block) == 1 for block in blocks)
    return lone_lines and bool(wrap_width([[line for [line] in blocks]]))


def _block_quotations(blocks: list[Block]) -> list[int]:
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


def _blocks(lines: list[str]) -> list[Block]:
    return [
        list(block) for filled, block in groupby(lines, lambda line: bool(line.strip())) if filled
    ]
