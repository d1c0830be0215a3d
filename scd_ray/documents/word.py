"""Word documents (.docx), in both the usual and the Strict form of Open XML."""

import email
import email.policy
import re
import zipfile
import zlib
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from lxml import etree

from scd_ray.documents.archives import Archive, Element, linked_from, parse_xml
from scd_ray.documents.blocks import (
    SMALLEST_TYPE,
    Block,
    document_of,
    invisible,
    is_white,
    without_layout_indents,
)
from scd_ray.documents.document import MOST_CHARACTERS, Document, Role, within_limit
from scd_ray.documents.formats import ending_of, parse
from scd_ray.documents.styles import ParagraphStyle
from scd_ray.errors import DocumentError

_OLD_CONTAINER = b"\xd0\xcf\x11\xe0"
_MAIN = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
_STRICT_MAIN = "http://purl.oclc.org/ooxml/wordprocessingml/main"
W = f"{{{_MAIN}}}"
# Tracked deletions, and the second copy of a text box that Word keeps for old readers.
_NOT_SHOWN = {
    f"{W}del",
    f"{W}moveFrom",
    "{http://schemas.openxmlformats.org/markup-compatibility/2006}Fallback",
}
_CHARACTERS = {f"{W}tab": " ", f"{W}ptab": " ", f"{W}cr": "\n", f"{W}noBreakHyphen": "-"}
_POINTS = {"": 1 / 20, "pt": 1, "in": 72, "cm": 72 / 2.54, "mm": 72 / 25.4, "pc": 12, "pi": 12}
_MOST_INHERITANCE = 20


class _Style(NamedTuple):
    paragraph: ParagraphStyle
    layouts: list[Element]  # its pPr, and those that it inherits
    fonts: list[Element]  # its rPr, likewise


def read_word(data: bytes, is_embedded: bool = False) -> Document:
    if data.startswith(_OLD_CONTAINER):
        raise DocumentError(
            "the Word file is encrypted, or is an old .doc; save it as .docx without a password"
        )
    try:
        reader = _Reader(Archive(data), is_embedded)
        blocks = without_layout_indents(list(reader.blocks()))
    except (zipfile.BadZipFile, zlib.error, etree.XMLSyntaxError, KeyError, EOFError) as error:
        raise DocumentError("the Word file is cut off or damaged") from error
    return document_of(blocks, "the Word file holds no text", reader.notices, reader.author())


class _Reader:
    """Reads only the parts that hold text, so a broken link or picture does no harm."""

    def __init__(self, archive: Archive, is_embedded: bool) -> None:
        self._archive, self._is_embedded = archive, is_embedded
        self.notices: list[str] = []
        self._embedded_characters = 0
        self._package = self._links("")
        main = self._package.get("officeDocument", "word/document.xml")
        self._parts, self._root = self._links(main), self._xml(main)
        styles = self._parts.get("styles", "")
        found = self._xml(styles).iter(f"{W}style") if styles in archive else ()
        self._styles = {style.get(f"{W}styleId"): style for style in found}
        self._style = cache(self._inherited)

    def author(self) -> str | None:
        part = self._package.get("core-properties", "")
        return self._archive.xml(part).findtext("{*}creator") if part in self._archive else None

    def blocks(self) -> Iterator[Block]:
        carried = ""
        for element in _shown(self._root):
            if element.tag == f"{W}altChunk":
                yield from self._embedded(element)
                continue
            own = element.find(f"{W}pPr")
            style = self._style(_value([own], "pStyle"))
            layouts = [own, *style.layouts]
            text = carried + "".join(self._text(run, style, layouts) for run in _runs(element))
            # Deleting a paragraph's mark joins it to the next.
            if own is not None and own.find(f"{W}rPr/{W}del") is not None:
                carried = text
            else:
                carried = ""
                yield from style.paragraph.blocks(text, _indent(layouts))
        yield Block(carried)

    def _text(self, run: Element, style: _Style, layouts: list[Element]) -> str:
        pieces = []
        for child in run:
            if child.tag == f"{W}t":
                pieces.append(child.text or "")
            elif child.tag == f"{W}br":  # a page or column break does not end the paragraph
                pieces.append(
                    "\n" if child.get(f"{W}type", "textWrapping") == "textWrapping" else " "
                )
            else:
                pieces.append(_CHARACTERS.get(child.tag, ""))
        own = run.find(f"{W}rPr")
        if own is None and not style.fonts:
            return "".join(pieces)
        run_style = _value([own], "rStyle")
        if run_style == "PlaceholderText":
            return ""
        fonts = [own, *self._style(run_style).fonts, *style.fonts]
        return invisible("".join(pieces)) if _is_invisible(run, fonts, layouts) else "".join(pieces)

    def _embedded(self, chunk: Element) -> list[Block]:
        """Read a file that Word merges into the text when it opens the document."""
        link = next((value for name, value in chunk.items() if name.endswith("}id")), "")
        name = self._parts.get(link, "")
        try:
            if self._is_embedded or name not in self._archive:
                raise DocumentError("it is missing, or is nested in another")
            document = _parse_embedded(name, self._archive.read(name))
        except DocumentError as error:
            self.notices.append(f"an embedded part was not read: {error}")
            return []
        self._embedded_characters += len(document.text)
        within_limit(self._embedded_characters, MOST_CHARACTERS, "characters")
        self.notices += document.notices
        roles = document.marked
        return [Block(p, roles.get(at, Role.PROSE)) for at, p in enumerate(document.paragraphs)]

    def _inherited(self, identifier: str | None) -> _Style:
        chain: list[Element] = []
        while identifier in self._styles and len(chain) < _MOST_INHERITANCE:
            chain.append(self._styles[identifier])
            identifier = _value(chain[-1:], "basedOn")
        return _Style(
            ParagraphStyle.named([_value([style], "name") or "" for style in chain]),
            [found for style in chain for found in style.findall(f"{W}pPr")],
            [found for style in chain for found in style.findall(f"{W}rPr")],
        )

    def _links(self, part: str) -> dict[str, str]:
        """Give the names of the parts that this one links to, by each link's id and by its type."""
        name = linked_from(part, f"_rels/{part.rpartition('/')[2]}.rels")
        return {
            key: linked_from(part, link.get("Target", ""))
            for link in (
                self._archive.xml(name).iter("{*}Relationship") if name in self._archive else ()
            )
            for key in (link.get("Id"), link.get("Type", "").rpartition("/")[2])
        }

    def _xml(self, part: str) -> Element:
        return parse_xml(self._archive.read(part).replace(_STRICT_MAIN.encode(), _MAIN.encode()))


def _parse_embedded(name: str, data: bytes) -> Document:
    if data.startswith(b"PK"):
        return read_word(data, is_embedded=True)
    if ending_of(name) in ("mht", "mhtml"):
        page = email.message_from_bytes(data, policy=email.policy.default).get_body(("html",))
        return parse("page.html", page.get_content().encode() if page else b"")
    if ending_of(name) in ("html", "htm", "xhtml", "rtf", "txt"):
        return parse(name, data)
    raise DocumentError("its format is not known")


def _shown(element: Element) -> Iterator[Element]:
    """Yield the paragraphs and embedded files in order, with a text box after its anchor."""
    for child in element.iter(f"{W}p", f"{W}altChunk"):
        if not any(map(_is_not_shown, child.iterancestors(f"{W}sdt", *_NOT_SHOWN))):
            yield child


def _runs(element: Element) -> Iterator[Element]:
    for child in element:
        if child.tag == f"{W}r":
            yield child
        elif child.tag != f"{W}pPr" and not _is_not_shown(child):
            yield from _runs(child)


def _is_not_shown(element: Element) -> bool:
    """A form's field that was never filled in shows only the template's prompt."""
    if element.tag == f"{W}sdt":
        return element.find(f"{W}sdtPr/{W}showingPlcHdr") is not None
    return element.tag in _NOT_SHOWN


def _is_invisible(run: Element, fonts: list[Element], layouts: list[Element]) -> bool:
    if _value(fonts, "vanish") not in (None, "0", "false", "off"):
        return True
    size = _value(fonts, "sz") or ""
    if size.isdecimal() and int(size) < 2 * SMALLEST_TYPE:  # in half points
        return True
    if not is_white(_value(fonts, "color")):
        return False
    cells = [cell.find(f"{W}tcPr") for cell in run.iterancestors(f"{W}tc")]
    fill = _value([*fonts, *layouts, *cells], "shd", "fill")
    # A table's own style may shade its heading.
    return is_white(fill) or (fill in (None, "auto") and not cells)


def _indent(layouts: list[Element]) -> float:
    """Give the points by which all lines are indented alike, or 0 for an item of a list."""

    def points(*sides: str) -> float:
        given = next(filter(None, (_value(layouts, "ind", side) for side in sides)), "")
        match = re.fullmatch(r"(\d+(?:\.\d+)?)([a-z]*)", given)
        return float(match[1]) * _POINTS.get(match[2], 0) if match else 0

    indent = points("left", "start")
    is_even = indent and not (points("firstLine") or points("hanging"))
    return indent if is_even and _value(layouts, "numPr") is None else 0


def _value(properties: list[Element], name: str, attribute: str = "val") -> str | None:
    """Give a property's nearest setting: an empty string for one that has no value."""
    for found in (p.find(W + name) for p in properties if p is not None):
        if found is not None and (attribute == "val" or W + attribute in found.attrib):
            return str(found.get(W + attribute, ""))
    return None
