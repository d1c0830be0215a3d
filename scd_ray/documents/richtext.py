"""Read Rich Text Format (.rtf).

striprtf gives the text alone. So the few controls that matter here are first copied into the text
as marks, which pass through it and are then read back.
"""

import re
from itertools import zip_longest

from striprtf.striprtf import rtf_to_text

from scd_ray.documents.blocks import (
    QUOTATION_INDENT,
    SMALLEST_TYPE,
    Block,
    document_of,
    is_white,
    mark_invisible,
    split_at_line_breaks,
    without_layout_indents,
)
from scd_ray.documents.document import MOST_UNPACKED_BYTES, Document, Role, within_limit
from scd_ray.documents.english import SHORTEST_PROSE
from scd_ray.documents.styles import POINTS_PER_TWIP
from scd_ray.errors import DocumentError

_START, _END = "\ufdd2", "\ufdd3"  # non-characters, which enclose a mark
_CONTROL = re.compile(
    r"\\[\\{}]|\\(pard|plain|line|page|cell|row|li|fi|ls|outlinelevel|keepn|cf|fs|v|deleted)"
    r"(?![a-z])(-?\d+)? ?|[{}]"
)
_MARK = re.compile(f"{_START}([a-z<>]+)(-?\\d*){_END}")
_COLOR_TABLE = re.compile(r"\{\\colortbl([^}]*)\}")
_BINARY_LINES = re.compile(r"(?:[0-9a-f]{64,}\s*)+")  # of pictures, which are slow to pass over
# Left indent, first line's indent, list, heading level, and "keep with the next paragraph".
_PARAGRAPH_CONTROLS = ("li", "fi", "ls", "outlinelevel", "keepn")
# Colour, font size, hidden text, and tracked deletion.
_TEXT_CONTROLS = ("cf", "fs", "v", "deleted")
_DEFAULT_FONT_SIZE = 24  # half points
_BODY_TEXT_LEVEL = 9  # lower outline levels are headings

_Formatting = dict[str, int]  # the value of each control that is in force


def read_richtext(data: bytes) -> Document:
    """Read the paragraphs of an RTF file, with its headings and block quotations marked."""
    source = _BINARY_LINES.sub("", data.decode("cp1252", "replace")).strip("\0\r\n ")
    if not (source.startswith("{\\rtf") and source.endswith("}")):
        raise DocumentError("the rich text file is cut off or damaged")
    within_limit(len(source), MOST_UNPACKED_BYTES, "bytes of text and markup")
    # The tables at the head are left as they are, since striprtf reads the fonts' encodings there.
    body = max(source.find("\\pard"), 0)
    marked = source[:body] + _CONTROL.sub(_with_mark, source[body:])
    text = rtf_to_text(marked, errors="replace")  # type: ignore[no-untyped-call]
    # Characters beyond the first plane come as surrogate pairs, which this joins.
    text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    blocks = _blocks(text, _white_colors(source))
    return document_of(without_layout_indents(blocks), "the rich text holds no text")


def _with_mark(control: re.Match[str]) -> str:
    """Replace a control with its mark. The braces of a group stay, and are marked < and >."""
    # A brace's mark goes outside the group, which is known by the control that comes first in it.
    if control[0] == "{":
        return f"{_START}<{_END}{{"
    if control[0] == "}":
        return f"}}{_START}>{_END}"
    name, value = control.groups("")
    if not name:  # an escaped brace or backslash
        return control[0]
    return f"{_START}{name}{value}{_END}"


def _blocks(text: str, white_colors: set[int]) -> list[Block]:
    """Split marked text into paragraphs, following the marks to learn how each is formatted."""
    blocks: list[Block] = []
    groups: list[_Formatting] = [{}]  # one for each group that is open
    for paragraph in text.split("\n"):
        pieces: list[str] = []
        layout = groups[-1]
        parts = _MARK.split(paragraph)  # words, a control, its value, words, and so on
        for words, control, value in zip_longest(parts[::3], parts[1::3], parts[2::3]):
            formatting = groups[-1]
            if words and not formatting.get("deleted"):
                is_invisible = _is_invisible(formatting, white_colors)
                pieces.append(mark_invisible(words) if is_invisible else words)
                layout = formatting
            if control in ("cell", "row", None):  # no control follows the paragraph's last words
                block_text = "".join(pieces)
                blocks += split_at_line_breaks(block_text, _role(layout, block_text))
                pieces = []
            elif control == "line":
                pieces.append("\n")
            elif control == "page":
                pieces.append(" ")
            else:
                _apply(control, value, groups)
    return blocks


def _apply(control: str, value: str, groups: list[_Formatting]) -> None:
    """Open a group, close one, or change the formatting of the innermost."""
    if control == "<":
        groups.append(groups[-1])
    elif control == ">":
        if len(groups) > 1:  # a group that opened before the first paragraph has no mark
            groups.pop()
    elif control in ("pard", "plain"):
        reset = _PARAGRAPH_CONTROLS if control == "pard" else _TEXT_CONTROLS
        groups[-1] = {name: kept for name, kept in groups[-1].items() if name not in reset}
    else:
        groups[-1] = groups[-1] | {control: int(value or 1)}


def _is_invisible(formatting: _Formatting, white_colors: set[int]) -> bool:
    is_tiny = formatting.get("fs", _DEFAULT_FONT_SIZE) / 2 < SMALLEST_TYPE
    return bool(formatting.get("v")) or is_tiny or formatting.get("cf") in white_colors


def _role(layout: _Formatting, text: str) -> Role:
    """Tell a heading or a block quotation from prose by the paragraph's layout."""
    if layout.get("outlinelevel", _BODY_TEXT_LEVEL) < _BODY_TEXT_LEVEL:
        return Role.HEADING
    if layout.get("keepn") and len(text) < SHORTEST_PROSE:
        return Role.HEADING
    if layout.get("fi") or "ls" in layout:
        return Role.PROSE
    indent = layout.get("li", 0) * POINTS_PER_TWIP
    return Role.QUOTATION if indent > QUOTATION_INDENT else Role.PROSE


def _white_colors(source: str) -> set[int]:
    """Return the numbers of the entries in the file's colour table that are white or nearly."""
    table = _COLOR_TABLE.search(source)
    if not table:
        return set()
    white_colors = set()
    for number, entry in enumerate(table[1].split(";")):
        channels = re.findall(r"\\(?:red|green|blue)(\d{1,3})", entry)
        if is_white("".join(f"{int(channel):02x}" for channel in channels)):
            white_colors.add(number)
    return white_colors
