"""Plain text, however it was saved or wrapped, and PAN's problem files."""

import re
from itertools import groupby, pairwise

from scd_ray.documents.document import MOST_CHARACTERS, Breaks, Document, Role, within_limit
from scd_ray.errors import DocumentError

_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1a\x1c-\x1f]")
_WIDEST_WRAP, _NARROWEST_WRAP = 135, 30
_SENTENCE_END = re.compile(r"""[.!?:\u2026]["'\u201d\u2019)\]]*$""")
_BROKEN_AT_DASH = re.compile(r"\S[-\u2010\u2013\u2014]$")


def decode(data: bytes) -> str:
    from bs4 import UnicodeDammit

    within_limit(len(data), 4 * MOST_CHARACTERS, "bytes of text")
    text = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""
    sample = text[:8192]
    if "\0" in text or len(_CONTROL.findall(sample)) > 2 + len(sample) / 50:
        raise DocumentError("binary data, not text (or UTF-16 without a byte-order mark)")
    return text


def split_problem(text: str) -> Document:
    """PAN's units: a line each. (In 2020 a blank line follows each.)"""
    return Document([line for line in _lines(text) if line.strip()], is_problem=True)


def split_text(text: str, breaks: Breaks = Breaks.AUTO) -> Document:
    within_limit(len(text), MOST_CHARACTERS, "characters")
    lines = _lines(text.removeprefix("\ufeff"))
    blocks = [list(block) for filled, block in groupby(lines, _is_filled) if filled]
    if breaks == Breaks.LINES or (breaks == Breaks.AUTO and not _is_wrapped(blocks)):
        blocks = [[line] for block in blocks for line in block]
    elif breaks == Breaks.AUTO and len(blocks) == 1:
        blocks = _split_unspaced(blocks[0])
    quoted = [at for at, block in enumerate(blocks) if block[0].lstrip().startswith("> ")]
    for at in quoted:
        blocks[at] = [line.lstrip("> \t") or line for line in blocks[at]]
    return Document([unwrap(block) for block in blocks], dict.fromkeys(quoted, Role.QUOTATION))


def unwrap(lines: list[str]) -> str:
    if len(lines) == 1:
        return lines[0]
    stripped = [line.strip() for line in lines]
    return "".join(s if _BROKEN_AT_DASH.search(s[-2:]) else f"{s} " for s in stripped).rstrip()


def ends_sentence(line: str) -> bool:
    return bool(_SENTENCE_END.search(line[-6:]))


def _lines(text: str) -> list[str]:
    # A lone carriage return ends a line only where no line feed does.
    text = text.replace("\r\n", "\n")
    return text.split("\n" if "\n" in text.rstrip() else "\r")


def _is_filled(line: str) -> bool:
    return bool(line.strip())


def _is_wrapped(blocks: list[list[str]]) -> bool:
    """Whether lines mostly end because the next word did not fit, not because a sentence did."""
    breaks = [(a.rstrip(), b) for block in blocks for a, b in pairwise(block)]
    if not breaks:
        return False
    lengths = sorted(len(line.rstrip()) for block in blocks for line in block)
    width = lengths[len(lengths) * 19 // 20]
    if not _NARROWEST_WRAP <= width <= _WIDEST_WRAP:
        return False
    forced = [line for line, following in breaks if _is_full(line, following, width)]
    mid_sentence = sum(not ends_sentence(line) for line in forced)
    return len(forced) > len(breaks) / 2 and mid_sentence > len(forced) / 2


def _is_full(line: str, following: str, width: int) -> bool:
    return len(line) + 1 + len(following.split(maxsplit=1)[0]) > 0.85 * width


def _split_unspaced(lines: list[str]) -> list[list[str]]:
    """Wrapped text without blank lines: an indent or a short last line must mark the paragraphs."""
    width = max(len(line.rstrip()) for line in lines)
    indented = [line[0].isspace() for line in lines]
    if 1 < sum(indented) < len(lines):
        starts = [at for at in range(1, len(lines)) if indented[at]]
        return [lines[start:end] for start, end in pairwise([0, *starts, len(lines)])]
    if all(_is_full(a.rstrip(), b, width) for a, b in pairwise(lines)):
        return [lines]
    raise DocumentError(
        "the lines are hard-wrapped with nothing between paragraphs; add blank lines, "
        "or pass --paragraphs lines if each line is a paragraph"
    )
