"""Rich Text Format (.rtf).

striprtf gives the text alone. So the few controls that matter here are first copied into the text
as marks, which pass through it and are then read back.
"""

import re

from striprtf.striprtf import rtf_to_text

from scd_ray.documents.blocks import (
    QUOTATION_INDENT,
    SMALLEST_TYPE,
    Block,
    at_line_breaks,
    document_of,
    invisible,
    is_white,
    without_layout_indents,
)
from scd_ray.documents.document import MOST_UNPACKED_BYTES, Document, Role, within_limit
from scd_ray.documents.english import SHORTEST_PROSE
from scd_ray.errors import DocumentError

_START, _END = "\ufdd2", "\ufdd3"  # non-characters
_CONTROL = re.compile(
    r"\\[\\{}]|\\(pard|plain|line|page|cell|row|li|fi|ls|outlinelevel|keepn|cf|fs|v|deleted)"
    r"(?![a-z])(-?\d+)? ?|[{}]"
)
_MARK = re.compile(f"{_START}([a-z<>]+)(-?\\d*){_END}")
_COLOR_TABLE = re.compile(r"\{\\colortbl([^}]*)\}")
_BINARY_LINES = re.compile(r"(?:[0-9a-f]{64,}\s*)+")  # of pictures, which are slow to pass over
_PARAGRAPH_CONTROLS, _TEXT_CONTROLS = (
    ("li", "fi", "ls", "outlinelevel", "keepn"),
    ("cf", "fs", "v", "deleted"),
)
_TWIPS = 20  # in a point


def read_richtext(data: bytes) -> Document:
    source = _BINARY_LINES.sub("", data.decode("cp1252", "replace")).strip("\0\r\n ")
    if not (source.startswith("{\\rtf") and source.endswith("}")):
        raise DocumentError("the rich text file is cut off or damaged")
    within_limit(len(source), MOST_UNPACKED_BYTES, "bytes of text and markup")
    white = _white_colors(source)
    # The tables at the head are left as they are, since striprtf reads the fonts' encodings there.
    body = max(source.find("\\pard"), 0)
    marked = source[:body] + _CONTROL.sub(_with_mark, source[body:])
    text = rtf_to_text(marked, errors="replace")  # type: ignore[no-untyped-call]
    # Characters beyond the first plane come as two halves.
    text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return document_of(without_layout_indents(_blocks(text, white)), "the rich text holds no text")


def _with_mark(control: re.Match[str]) -> str:
    if control[0] in "{}":
        # Outside the braces, since a group is known by the control that comes first in it.
        return f"{_START}<{_END}{{" if control[0] == "{" else f"}}{_START}>{_END}"
    return f"{_START}{control[1]}{control[2] or ''}{_END}" if control[1] else control[0]


def _blocks(text: str, white: set[int]) -> list[Block]:
    blocks: list[Block] = []
    states: list[dict[str, int]] = [{}]  # the controls in force, for each open group
    for paragraph in text.split("\n"):
        pieces, layout = [], states[-1]
        parts = _MARK.split(paragraph)
        for words, control, value in zip(
            parts[::3], [*parts[1::3], "end"], [*parts[2::3], ""], strict=True
        ):
            state = states[-1]
            if words and not state.get("deleted"):
                is_tiny = state.get("fs", 24) < 2 * SMALLEST_TYPE  # in half points
                is_hidden = state.get("v") or is_tiny or state.get("cf") in white
                pieces.append(invisible(words) if is_hidden else words)
                layout = state
            if control in ("cell", "row", "end"):
                blocks += at_line_breaks("".join(pieces), _role(layout, pieces))
                pieces = []
            elif control in ("line", "page"):
                pieces.append("\n" if control == "line" else " ")
            else:
                _apply(control, value, states)
    return blocks


def _apply(control: str, value: str, states: list[dict[str, int]]) -> None:
    if control == "<":
        states.append(states[-1])
    elif control == ">":
        del states[max(1, len(states) - 1) :]
    elif control in ("pard", "plain"):
        reset = _PARAGRAPH_CONTROLS if control == "pard" else _TEXT_CONTROLS
        states[-1] = {name: kept for name, kept in states[-1].items() if name not in reset}
    else:
        states[-1] = states[-1] | {control: int(value or 1)}


def _role(layout: dict[str, int], pieces: list[str]) -> Role:
    is_kept_with_next = layout.get("keepn") and sum(map(len, pieces)) < SHORTEST_PROSE
    if layout.get("outlinelevel", 9) < 9 or is_kept_with_next:
        return Role.HEADING
    is_even = not layout.get("fi") and "ls" not in layout
    return (
        Role.QUOTATION
        if is_even and layout.get("li", 0) > QUOTATION_INDENT * _TWIPS
        else Role.PROSE
    )


def _white_colors(source: str) -> set[int]:
    table = _COLOR_TABLE.search(source)
    entries = (
        re.findall(r"\\(?:red|green|blue)(\d{1,3})", e)
        for e in (table[1] if table else "").split(";")
    )
    return {n for n, rgb in enumerate(entries) if is_white("".join(f"{int(v):02x}" for v in rgb))}
