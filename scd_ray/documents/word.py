"""Read Word documents (.docx), in both the usual and the Strict form of Open XML."""

import email
import email.policy
import zipfile
import zlib
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from lxml import etree

from scd_ray.documents.archives import Archive, Element, parse_xml, resolve_link
from scd_ray.documents.blocks import (
    SMALLEST_TYPE,
    Block,
    document_of,
    is_white,
    mark_invisible,
    without_layout_indents,
)
from scd_ray.documents.document import MOST_CHARACTERS, Document, Role, within_limit
from scd_ray.documents.formats import ending_of, parse
from scd_ray.documents.styles import MOST_INHERITANCE, ParagraphStyle, in_points
from scd_ray.errors import DocumentError

_OLE_SIGNATURE = b"\xd0\xcf\x11\xe0"  # begins both an old .doc and an encrypted .docx
_MAIN = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
_STRICT_MAIN = "http://purl.oclc.org/ooxml/wordprocessingml/main"
W = f"{{{_MAIN}}}"  # the prefix w: of Word's tags, as lxml spells it
# Tracked deletions, and the second copy of a text box that Word keeps for old readers.
_NOT_SHOWN = {
    f"{W}del",
    f"{W}moveFrom",
    "{http://schemas.openxmlformats.org/markup-compatibility/2006}Fallback",
}
_CHARACTERS = {f"{W}tab": " ", f"{W}ptab": " ", f"{W}cr": "\n", f"{W}noBreakHyphen": "-"}


class _Style(NamedTuple):
    """A style, with what it inherits from other styles."""

    paragraph: ParagraphStyle
    layouts: list[Element]  # its paragraph properties (w:pPr), then those that it inherits
    fonts: list[Element]  # its run properties (w:rPr), likewise


def read_word(data: bytes, is_embedded: bool = False) -> Document:
    """Read the paragraphs of a Word file as Word shows them with all tracked changes accepted.

    `is_embedded` says that the file lies within another, and so may not embed any more.
    """
    if data.startswith(_OLE_SIGNATURE):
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
    """Reads only the parts of a Word file that hold text, so a broken picture does no harm."""

    def __init__(self, archive: Archive, is_embedded: bool) -> None:
        self._archive = archive
        self._is_embedded = is_embedded
        self.notices: list[str] = []
        self._embedded_characters = 0
        self._package_links = self._links("")
        main = self._package_links.get("officeDocument", "word/document.xml")
        self._document_links = self._links(main)
        self._root = self._xml(main)
        styles = self._document_links.get("styles", "")
        found = self._xml(styles).iter(f"{W}style") if styles in archive else ()
        self._styles = {style.get(f"{W}styleId"): style for style in found}
        self._style = cache(self._resolve_style)

    def author(self) -> str | None:
        """Return the author whom the file's properties name, if any."""
        part = self._package_links.get("core-properties", "")
        return self._archive.xml(part).findtext("{*}creator") if part in self._archive else None

    def blocks(self) -> Iterator[Block]:
        """Yield the document's paragraphs in order, with those of any embedded files."""
        carried = ""  # text that is joined to the next paragraph
        for element in _paragraphs_shown(self._root):
            if element.tag == f"{W}altChunk":
                yield from self._embedded(element)
                continue
            own = element.find(f"{W}pPr")
            style = self._style(_setting([own], "pStyle"))
            layouts = [own, *style.layouts]
            text = carried + "".join(self._run_text(run, style, layouts) for run in _runs(element))
            # Deleting a paragraph's mark joins it to the next.
            if own is not None and own.find(f"{W}rPr/{W}del") is not None:
                carried = text
            else:
                carried = ""
                yield from style.paragraph.blocks(text, _indent(layouts))
        yield Block(carried)

    def _run_text(self, run: Element, style: _Style, layouts: list[Element]) -> str:
        """Return the text of a run, which is Word's term for text that is formatted alike."""
        pieces = []
        for child in run:
            if child.tag == f"{W}t":
                pieces.append(child.text or "")
            elif child.tag == f"{W}br":  # a page or column break does not end the paragraph
                is_line_break = child.get(f"{W}type", "textWrapping") == "textWrapping"
                pieces.append("\n" if is_line_break else " ")
            else:
                pieces.append(_CHARACTERS.get(child.tag, ""))
        text = "".join(pieces)
        own = run.find(f"{W}rPr")
        if own is None and not style.fonts:
            return text
        run_style = _setting([own], "rStyle")
        if run_style == "PlaceholderText":
            return ""
        fonts = [own, *self._style(run_style).fonts, *style.fonts]
        return mark_invisible(text) if _is_invisible(run, fonts, layouts) else text

    def _embedded(self, chunk: Element) -> list[Block]:
        """Read a file that Word merges into the text when it opens the document."""
        link = next((value for name, value in chunk.items() if name.endswith("}id")), "")
        name = self._document_links.get(link, "")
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

    def _resolve_style(self, identifier: str | None) -> _Style:
        """Find a style by its id, and follow the chain of those that it inherits from."""
        chain: list[Element] = []
        while identifier in self._styles and len(chain) < MOST_INHERITANCE:
            chain.append(self._styles[identifier])
            identifier = _setting(chain[-1:], "basedOn")
        return _Style(
            ParagraphStyle.named([_setting([style], "name") or "" for style in chain]),
            [found for style in chain for found in style.findall(f"{W}pPr")],
            [found for style in chain for found in style.findall(f"{W}rPr")],
        )

    def _links(self, part: str) -> dict[str, str]:
        """Return the names of the parts that a part links to, by each link's id and its type."""
        name = resolve_link(part, f"_rels/{part.rpartition('/')[2]}.rels")
        if name not in self._archive:
            return {}
        links = {}
        for link in self._archive.xml(name).iter("{*}Relationship"):
            kind = link.get("Type", "").rpartition("/")[2]
            links[link.get("Id")] = links[kind] = resolve_link(part, link.get("Target", ""))
        return links

    def _xml(self, part: str) -> Element:
        """Parse a part, reading the Strict form's namespace as the usual one."""
        return parse_xml(self._archive.read(part).replace(_STRICT_MAIN.encode(), _MAIN.encode()))


def _parse_embedded(name: str, data: bytes) -> Document:
    """Read an embedded Word, web archive, HTML, RTF or text file."""
    if data.startswith(b"PK"):
        return read_word(data, is_embedded=True)
    if ending_of(name) in ("mht", "mhtml"):
        page = email.message_from_bytes(data, policy=email.policy.default).get_body(("html",))
        return parse("page.html", page.get_content().encode() if page else b"")
    if ending_of(name) in ("html", "htm", "xhtml", "rtf", "txt"):
        return parse(name, data)
    raise DocumentError("its format is not known")


def _paragraphs_shown(element: Element) -> Iterator[Element]:
    """Yield the paragraphs and embedded files in order, with a text box after its anchor."""
    for child in element.iter(f"{W}p", f"{W}altChunk"):
        if not any(map(_is_not_shown, child.iterancestors(f"{W}sdt", *_NOT_SHOWN))):
            yield child


def _runs(element: Element) -> Iterator[Element]:
    """Yield a paragraph's runs of text, including those within links and tracked insertions."""
    for child in element:
        if child.tag == f"{W}r":
            yield child
        elif child.tag != f"{W}pPr" and not _is_not_shown(child):
            yield from _runs(child)


def _is_not_shown(element: Element) -> bool:
    """Tell whether an element is deleted, a duplicate, or a form's field that is not filled in."""
    if element.tag == f"{W}sdt":
        return element.find(f"{W}sdtPr/{W}showingPlcHdr") is not None
    return element.tag in _NOT_SHOWN


def _is_invisible(run: Element, fonts: list[Element], layouts: list[Element]) -> bool:
    """Tell whether a run's text is hidden, tiny, or white on white."""
    if _setting(fonts, "vanish") not in (None, "0", "false", "off"):
        return True
    size = _setting(fonts, "sz") or ""
    if size.isdecimal() and int(size) < 2 * SMALLEST_TYPE:  # in half points
        return True
    if not is_white(_setting(fonts, "color")):
        return False
    cells = [cell.find(f"{W}tcPr") for cell in run.iterancestors(f"{W}tc")]
    fill = _setting([*fonts, *layouts, *cells], "shd", "fill")
    # In a table, white text with no fill may still be seen: the table's style may shade its cell.
    return is_white(fill) or (fill in (None, "auto") and not cells)


def _indent(layouts: list[Element]) -> float:
    """Return the points by which all lines are indented alike, or 0 for an item of a list."""

    def points(*sides: str) -> float:
        given = next(filter(None, (_setting(layouts, "ind", side) for side in sides)), "")
        return max(0, in_points(given))

    indent = points("left", "start")
    if not indent or points("firstLine") or points("hanging"):
        return 0
    is_list_item = _setting(layouts, "numPr") is not None
    return 0 if is_list_item else indent


def _setting(properties: list[Element], name: str, attribute: str = "val") -> str | None:
    """Return a property's value from the first of the elements that sets it, or else None.

    A property that is present but has no value gives an empty string.
    """
    for found in (p.find(W + name) for p in properties if p is not None):
        if found is not None and (attribute == "val" or W + attribute in found.attrib):
            return str(found.get(W + attribute, ""))
    return None
