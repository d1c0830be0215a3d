"""Read OpenDocument texts (.odt), as LibreOffice and Google Docs save them."""

import io
from functools import cache
from typing import Any, NamedTuple

import odfdo

from scd_ray.documents.archives import Archive
from scd_ray.documents.blocks import (
    SMALLEST_TYPE,
    Block,
    document_of,
    is_white,
    mark_invisible,
    without_layout_indents,
)
from scd_ray.documents.document import Document, Role
from scd_ray.documents.styles import MOST_INHERITANCE, ParagraphStyle, in_points
from scd_ray.errors import DocumentError

_NOT_SHOWN = ("text:note", "office:annotation", "text:tracked-changes", "text:placeholder")
_PARAGRAPHS = "(descendant::text:p | descendant::text:h)[not({})]".format(
    " | ".join(f"ancestor::{tag}" for tag in _NOT_SHOWN)
)
_CHARACTERS = {"text:s": " ", "text:tab": " ", "text:line-break": "\n"}


class _Style(NamedTuple):
    """A style, combined with those that it inherits from."""

    paragraph: ParagraphStyle
    indent: float  # in points, or 0 unless all lines are indented alike
    is_invisible: bool


def read_opendocument(data: bytes) -> Document:
    """Read the paragraphs of an OpenDocument text, without its notes, comments and deletions."""
    archive = Archive(data)  # which checks the limits on size
    if b"encryption-data" in archive.read("META-INF/manifest.xml"):
        raise DocumentError("the OpenDocument file is encrypted; save a copy without a password")
    blocks = without_layout_indents(_Reader(odfdo.Document(io.BytesIO(data))).blocks())
    author = None
    if "meta.xml" in archive:
        author = archive.xml("meta.xml").findtext(".//{*}initial-creator")
    return document_of(blocks, "the OpenDocument file holds no text", recorded_author=author)


class _Reader:
    """Reads a document's paragraphs with the help of its styles."""

    def __init__(self, document: odfdo.Document) -> None:
        self._body = document.body
        # A page header's style may share its name with one of the body's, which come first and win.
        styles: list[Any] = document.get_styles()[::-1]
        self._styles = {(s.family, s.name): s for s in styles if s.tag == "style:style"}
        self._style = cache(self._resolve_style)

    def blocks(self) -> list[Block]:
        """Return the body's paragraphs and headings in order."""
        blocks: list[Block] = []
        for element in self._body.get_elements(_PARAGRAPHS):
            style = self._style("paragraph", element.get_attribute_string("text:style-name"))
            text = self._text(element, style)
            if element.tag == "text:h":
                blocks.append(Block(text, Role.HEADING))
            elif style.indent and element.parent and element.parent.tag == "text:list-item":
                blocks += style.paragraph.blocks(text, indent=0)  # indented, but no quotation
            else:
                blocks += style.paragraph.blocks(text, style.indent)
        return blocks

    def _text(self, element: Any, style: _Style) -> str:
        """Return the text of a paragraph or span, with the invisible parts marked."""
        # A line end in the XML is only white space. A real line break is an element.
        pieces = [(element.text or "").replace("\n", " ")]
        for child in element.children:
            if child.tag in _CHARACTERS:
                pieces.append(_CHARACTERS[child.tag])
            elif child.tag not in _NOT_SHOWN and child.tag.startswith("text:"):
                child_style = self._style("text", child.get_attribute_string("text:style-name"))
                pieces.append(self._text(child, child_style))
            pieces.append((child.tail or "").replace("\n", " "))
        text = "".join(pieces)
        return mark_invisible(text) if style.is_invisible else text

    def _resolve_style(self, family: str, name: str | None) -> _Style:
        """Find a style by its name, and follow the chain of those that it inherits from."""
        chain: list[Any] = []
        while (family, name) in self._styles and len(chain) < MOST_INHERITANCE:
            chain.append(self._styles[family, name])
            name = chain[-1].parent_style
        return _combined(chain)


def _combined(chain: list[Any]) -> _Style:
    """Combine a style with those that it inherits from, which follow it in the chain."""
    properties: dict[str, str] = {}
    for style in reversed(chain):
        for area in ("paragraph", "text"):
            properties |= style.get_properties(area) or {}

    def points(name: str) -> float:
        return in_points(str(properties.get(name, "")))

    names = [style.name.replace("_20_", " ") for style in chain]  # as a space is escaped
    indent = 0 if points("fo:text-indent") else points("fo:margin-left")
    is_on_white = is_white(properties.get("fo:background-color", "white"))
    is_invisible = (
        properties.get("text:display") == "none"
        or 0 < points("fo:font-size") < SMALLEST_TYPE
        or (is_on_white and is_white(properties.get("fo:color")))
    )
    return _Style(ParagraphStyle.named(names), indent, is_invisible)
