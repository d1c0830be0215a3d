"""OpenDocument texts (.odt), as LibreOffice and Google Docs save them."""

import io
import re
from functools import cache
from typing import Any, NamedTuple

import odfdo

from scd_ray.documents.archives import Archive
from scd_ray.documents.blocks import (
    SMALLEST_TYPE,
    Block,
    document_of,
    invisible,
    is_white,
    without_layout_indents,
)
from scd_ray.documents.document import Document, Role
from scd_ray.documents.styles import ParagraphStyle
from scd_ray.errors import DocumentError

_NOT_SHOWN = ("text:note", "office:annotation", "text:tracked-changes", "text:placeholder")
_PARAGRAPHS = "(descendant::text:p | descendant::text:h)[not({})]".format(
    " | ".join(f"ancestor::{tag}" for tag in _NOT_SHOWN)
)
_CHARACTERS = {"text:s": " ", "text:tab": " ", "text:line-break": "\n"}
_POINTS = {"pt": 1, "in": 72, "cm": 72 / 2.54, "mm": 72 / 25.4, "pc": 12}
_MOST_INHERITANCE = 20


class _Style(NamedTuple):
    paragraph: ParagraphStyle
    indent: float  # in points, if all lines have it alike
    is_invisible: bool


def read_opendocument(data: bytes) -> Document:
    archive = Archive(data)  # which checks the limits
    if b"encryption-data" in archive.read("META-INF/manifest.xml"):
        raise DocumentError("the OpenDocument file is encrypted; save a copy without a password")
    document = odfdo.Document(io.BytesIO(data))
    # A page header's style may share its name with one of the body's, which come first and win.
    found: list[Any] = document.get_styles()[::-1]
    styles = {(style.family, style.name): style for style in found if style.tag == "style:style"}

    @cache
    def style_of(family: str, name: str | None) -> _Style:
        chain: list[Any] = []
        while (family, name) in styles and len(chain) < _MOST_INHERITANCE:
            chain.append(styles[family, name])
            name = chain[-1].parent_style
        return _inherited(chain)

    def text_of(element: Any) -> str:
        pieces = [(element.text or "").replace("\n", " ")]
        for child in element.children:
            if child.tag in _CHARACTERS:
                pieces.append(_CHARACTERS[child.tag])
            elif child.tag not in _NOT_SHOWN and child.tag.startswith("text:"):
                style = style_of("text", child.get_attribute_string("text:style-name"))
                pieces.append(invisible(text_of(child)) if style.is_invisible else text_of(child))
            pieces.append((child.tail or "").replace("\n", " "))
        return "".join(pieces)

    blocks: list[Block] = []
    for element in document.body.get_elements(_PARAGRAPHS):
        style, text = (
            style_of("paragraph", element.get_attribute_string("text:style-name")),
            text_of(element),
        )
        if style.is_invisible:
            text = invisible(text)
        if element.tag == "text:h":
            blocks.append(Block(text, Role.HEADING))
        else:
            in_list = style.indent and element.parent and element.parent.tag == "text:list-item"
            blocks += style.paragraph.blocks(text, 0 if in_list else style.indent)
    author = (
        archive.xml("meta.xml").findtext(".//{*}initial-creator") if "meta.xml" in archive else None
    )
    empty = "the OpenDocument file holds no text"
    return document_of(without_layout_indents(blocks), empty, recorded_author=author)


def _inherited(chain: list[Any]) -> _Style:
    """Combine a style with those that it inherits from, which follow it in the chain."""
    properties: dict[str, str] = {}
    for style in reversed(chain):
        for area in ("paragraph", "text"):
            properties |= style.get_properties(area) or {}

    def points(name: str) -> float:
        match = re.fullmatch(r"(-?\d*\.?\d+)([a-z]+)", str(properties.get(name, "")))
        return float(match[1]) * _POINTS.get(match[2], 0) if match else 0

    on_white = is_white(properties.get("fo:background-color", "white"))
    return _Style(
        ParagraphStyle.named([style.name.replace("_20_", " ") for style in chain]),
        0 if points("fo:text-indent") else points("fo:margin-left"),
        properties.get("text:display") == "none"
        or 0 < points("fo:font-size") < SMALLEST_TYPE
        or (on_white and is_white(properties.get("fo:color"))),
    )
