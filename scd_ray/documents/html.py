"""The blocks of text in HTML, with the roles that its markup gives them."""

import re
from collections.abc import Iterator

import lxml.etree
import lxml.html

from scd_ray.documents.archives import Element
from scd_ray.documents.blocks import SMALLEST_TYPE, Block, at_line_breaks, invisible, is_white
from scd_ray.documents.document import Role
from scd_ray.documents.english import reads_as_prose
from scd_ray.documents.plain import split_text
from scd_ray.errors import DocumentError

_NOT_PROSE = set(
    """title script style noscript template nav footer aside svg math button select
    textarea iframe del rt""".split()
)
_NOT_PROSE_ROLES = {"banner", "navigation", "contentinfo", "doc-noteref", "header", "footer"}
_BLOCKS = set(
    """p div li dt dd td th tr ul ol dl table section article main header figure address hr
    body center form details summary pre aside""".split()
)
_ROLES = {
    **dict.fromkeys(["h1", "h2", "h3", "h4", "h5", "h6"], Role.HEADING),
    **dict.fromkeys(["figcaption", "caption"], Role.CAPTION),
    "blockquote": Role.QUOTATION,
}
# As word processors, site generators and e-books name them in a class, id, role or epub:type.
_ROLES_BY_NAME = {
    re.compile(
        r"(?<![a-z-])(?:doc-|sd|mso)?(?:(?:foot|end|rear)notes?(?:text|\d+)?|ftn\d+)(?!\S)"
    ): Role.NOTE,
    re.compile(r"(?<!\S)(?:math|equation|katex-display|mathjax_display)(?!\S)"): Role.FORMULA,
    re.compile(
        r"(?<![a-z])(?:colophon|copyright-page|imprint|pg-boilerplate)(?!\S)"
    ): Role.BOILERPLATE,
}
_NOTE_LINK = re.compile(r"noteref|footnote-ref|(?:foot|end)note(?:anc|reference)|fnanchor")
_NOT_DISPLAYED = re.compile(r"display\s*:\s*none", re.I)
_COLOR = re.compile(r"(?<![\w-])color\s*:\s*([#\w]+)(\(\s*25\d\s*,\s*25\d\s*,\s*25\d)?", re.I)
_FONT_SIZE = re.compile(r"font-size\s*:\s*(\d*\.?\d+)(p[tx]|\s*(?:;|$))", re.I)
_UNSEEN = re.compile(r"visibility\s*:\s*hidden|opacity\s*:\s*0(?![.\d])", re.I)
_PAGE_END = re.compile(r"</(?:body|html)\s*>", re.I)  # browsers read on after it


def parse_html(html: str) -> Element:
    parser = lxml.html.HTMLParser(
        encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True
    )
    root = lxml.etree.fromstring(_PAGE_END.sub("", html).encode(errors="replace"), parser)
    if any(error.level_name == "FATAL" for error in parser.error_log):
        raise DocumentError("the markup is nested too deeply or damaged")
    return lxml.html.Element("html") if root is None else root


def blocks_in(root: Element) -> Iterator[tuple[Block, Element]]:
    """Yield each block that has text, with the element that holds it."""
    # An aside or footer around most of a page's text is no furniture, whatever it is called.
    half = _paragraph_text(root) / 2
    pieces: list[str] = []
    holders, roles, unseen = [root], [Role.PROSE], [False]

    def add(text: str | None) -> None:
        if text:
            text = text.replace("\n", " ")
            pieces.append(invisible(text) if unseen[-1] else text)

    walk = lxml.etree.iterwalk(root, ("start", "end"))
    for event, element in walk:
        is_block = element.tag in _BLOCKS or element.tag in _ROLES
        if is_block:
            if (text := "".join(pieces)).strip():
                yield from ((block, holders[-1]) for block in at_line_breaks(text, roles[-1]))
            pieces.clear()
        if event == "end":
            del holders[-1], roles[-1], unseen[-1]
            add(element.tail)
            continue
        named = _role_by_name(element) if element.attrib else None
        holders.append(element if is_block else holders[-1])
        roles.append(
            roles[-1] if roles[-1] is Role.NOTE else named or _ROLES.get(element.tag, roles[-1])
        )
        unseen.append(unseen[-1] or bool(element.attrib and _is_invisible(element)))
        if element.tag == "pre":
            walk.skip_subtree()
            yield from ((Block(text, roles[-1]), element) for text in _prose_in(element))
        elif (named and not is_block) or _is_furniture(element, half):
            walk.skip_subtree()
        elif element.tag == "br":
            pieces.append("\n")
        else:
            add(element.text)


def _prose_in(preformatted: Element) -> list[str]:
    """Give its paragraphs if they are mostly prose, and none if they are code."""
    text = preformatted.text_content()
    if preformatted.find("code") is not None or not text.strip():
        return []
    paragraphs = re.split(r"\n\s*\n", text)
    prose = sum(len(paragraph) for paragraph in paragraphs if reads_as_prose(paragraph))
    return split_text(text).paragraphs if prose > len(text) / 2 else []


def _names(element: Element) -> str:
    return " ".join(element.get(name, "") for name in ("class", "id", "role", "epub:type")).lower()


def _role_by_name(element: Element) -> Role | None:
    names = _names(element)
    return next((role for rule, role in _ROLES_BY_NAME.items() if rule.search(names)), None)


def _is_furniture(element: Element, half_the_text: float) -> bool:
    if element.tag in ("aside", "footer", "header") and _paragraph_text(element) > max(
        half_the_text, 200
    ):
        return False
    if element.tag == "header":
        return next(element.iterancestors("article", "main", "section"), None) is None
    return element.tag in _NOT_PROSE or bool(
        element.attrib
        and (
            # LibreOffice marks page headers and footers with a title.
            (element.tag == "div" and element.get("title") in _NOT_PROSE_ROLES)
            or element.get("role") in _NOT_PROSE_ROLES
            or element.get("hidden") is not None
            or _NOT_DISPLAYED.search(element.get("style", ""))
            or _NOTE_LINK.search(_names(element))
        )
    )


def _is_invisible(element: Element) -> bool:
    """Judge by its own attributes. White counts only within a line, as a block may be dark."""
    style = element.get("style", "")
    color, size = _COLOR.search(style), _FONT_SIZE.search(style)
    white = is_white(element.get("color")) or bool(color and (color[2] or is_white(color[1])))
    is_inline = element.tag in ("span", "font") and "background" not in style
    tiny = bool(size and float(size[1]) < SMALLEST_TYPE)
    return (is_inline and (white or tiny)) or bool(_UNSEEN.search(style))


def _paragraph_text(element: Element) -> int:
    return sum(len(paragraph.text_content()) for paragraph in element.iter("p"))
