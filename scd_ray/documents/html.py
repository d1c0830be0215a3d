"""Find the blocks of text in HTML, with the roles that its markup gives them."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import lxml.etree
import lxml.html

from scd_ray.documents.archives import Element
from scd_ray.documents.blocks import (
    SMALLEST_TYPE,
    Block,
    is_white,
    mark_invisible,
    split_at_line_breaks,
)
from scd_ray.documents.document import Role
from scd_ray.documents.english import reads_as_prose
from scd_ray.documents.plain import split_text
from scd_ray.errors import DocumentError

_NOT_PROSE = set(
    """title script style noscript template nav footer aside svg math button select
    textarea iframe del rt""".split()
)
_NOT_PROSE_ARIA_ROLES = {"banner", "navigation", "contentinfo", "doc-noteref", "header", "footer"}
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
_COLOR = re.compile(
    r"(?<![\w-])color\s*:\s*(?P<name>[#\w]+)(?P<white_rgb>\(\s*25\d\s*,\s*25\d\s*,\s*25\d)?", re.I
)
_FONT_SIZE = re.compile(r"font-size\s*:\s*(\d*\.?\d+)(p[tx]|\s*(?:;|$))", re.I)
_HIDDEN_BY_STYLE = re.compile(r"visibility\s*:\s*hidden|opacity\s*:\s*0(?![.\d])", re.I)
_PAGE_END = re.compile(r"</(?:body|html)\s*>", re.I)  # browsers read on after it
_SHORTEST_MAIN_TEXT = 200  # characters


class HtmlBlock(NamedTuple):
    """A block of text, and the element that holds it."""

    block: Block
    element: Element


class _OpenElement(NamedTuple):
    """What applies to the text within an element, from its own markup and its ancestors'."""

    block_element: Element
    role: Role
    is_invisible: bool


def parse_html(html: str) -> Element:
    """Parse HTML as leniently as a browser does, and return its root element."""
    parser = lxml.html.HTMLParser(
        encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True
    )
    root = lxml.etree.fromstring(_PAGE_END.sub("", html).encode(errors="replace"), parser)
    if any(error.level_name == "FATAL" for error in parser.error_log):
        raise DocumentError("the markup is nested too deeply or damaged")
    return lxml.html.Element("html") if root is None else root


def blocks_in(root: Element) -> Iterator[HtmlBlock]:
    """Yield each block of text in reading order, leaving out menus, scripts and the like."""
    half_the_text = _paragraph_length(root) / 2
    pieces: list[str] = []  # of the block that is being read
    stack = [_OpenElement(root, Role.PROSE, False)]

    def add(text: str | None) -> None:
        if text:
            text = text.replace("\n", " ")
            pieces.append(mark_invisible(text) if stack[-1].is_invisible else text)

    walk = lxml.etree.iterwalk(root, ("start", "end"))
    for event, element in walk:
        outer = stack[-1]
        is_block = element.tag in _BLOCKS or element.tag in _ROLES
        if is_block:  # both its start and its end finish the block that is being read
            if (text := "".join(pieces)).strip():
                for block in split_at_line_breaks(text, outer.role):
                    yield HtmlBlock(block, outer.block_element)
            pieces.clear()
        if event == "end":
            stack.pop()
            add(element.tail)
            continue
        named_role = _role_by_name(element) if element.attrib else None
        role = named_role or _ROLES.get(element.tag, outer.role)
        if outer.role is Role.NOTE:  # a quotation or heading within a note is still the note's
            role = Role.NOTE
        is_invisible = outer.is_invisible or bool(element.attrib and _is_invisible(element))
        stack.append(_OpenElement(element if is_block else outer.block_element, role, is_invisible))
        if element.tag == "pre":
            walk.skip_subtree()
            yield from (HtmlBlock(Block(text, role), element) for text in _prose_in(element))
        elif (named_role and not is_block) or _is_left_out(element, half_the_text):
            walk.skip_subtree()
        elif element.tag == "br":
            pieces.append("\n")
        else:
            add(element.text)


def _prose_in(preformatted: Element) -> list[str]:
    """Return a <pre> element's paragraphs if they are mostly prose, and none if they are code."""
    text = preformatted.text_content()
    if preformatted.find("code") is not None or not text.strip():
        return []
    paragraphs = re.split(r"\n\s*\n", text)
    prose = sum(len(paragraph) for paragraph in paragraphs if reads_as_prose(paragraph))
    return split_text(text).paragraphs if prose > len(text) / 2 else []


def _names(element: Element) -> str:
    """Return the attributes that say what an element is for, as one string in lower case."""
    return " ".join(element.get(name, "") for name in ("class", "id", "role", "epub:type")).lower()


def _role_by_name(element: Element) -> Role | None:
    names = _names(element)
    return next((role for rule, role in _ROLES_BY_NAME.items() if rule.search(names)), None)


def _is_left_out(element: Element, half_the_text: float) -> bool:
    """Tell whether an element is no part of the text, like a menu, a script or a note's link."""
    if element.tag in ("aside", "footer", "header"):
        # One that holds most of the page's text is the main text, whatever it is called.
        if _paragraph_length(element) > max(half_the_text, _SHORTEST_MAIN_TEXT):
            return False
        if element.tag == "header":  # an article's header holds its title; a page's does not
            return next(element.iterancestors("article", "main", "section"), None) is None
    if element.tag in _NOT_PROSE:
        return True
    if not element.attrib:
        return False
    return bool(
        # LibreOffice marks page headers and footers with a title.
        (element.tag == "div" and element.get("title") in _NOT_PROSE_ARIA_ROLES)
        or element.get("role") in _NOT_PROSE_ARIA_ROLES
        or element.get("hidden") is not None
        or _NOT_DISPLAYED.search(element.get("style", ""))
        or _NOTE_LINK.search(_names(element))
    )


def _is_invisible(element: Element) -> bool:
    """Tell whether an element's own attributes make its text hidden, white or tiny."""
    style = element.get("style", "")
    if _HIDDEN_BY_STYLE.search(style):
        return True
    # White text counts only within a line, since a whole block may lie on a dark background.
    if element.tag not in ("span", "font") or "background" in style:
        return False
    if is_white(element.get("color")):
        return True
    if (color := _COLOR.search(style)) and (color["white_rgb"] or is_white(color["name"])):
        return True
    size = _FONT_SIZE.search(style)
    return bool(size and float(size[1]) < SMALLEST_TYPE)


def _paragraph_length(element: Element) -> int:
    """Count the characters in all the <p> elements within an element."""
    return sum(len(paragraph.text_content()) for paragraph in element.iter("p"))
