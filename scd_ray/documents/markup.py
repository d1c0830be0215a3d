"""HTML, and Markdown by way of it."""

import re
from html import escape
from typing import Any

import lxml.etree
import lxml.html
from markdown_it import MarkdownIt

from scd_ray.documents.document import MOST_CHARACTERS, Document, Role, within_limit
from scd_ray.documents.plain import decode
from scd_ray.documents.roles import reads_as_prose
from scd_ray.documents.wrapping import split_at_line_breaks
from scd_ray.errors import DocumentError

_NOT_PROSE = set(
    """title script style noscript template pre nav footer aside svg math button select
    textarea iframe del rt""".split()
)
_NOT_PROSE_ROLES = {
    "banner",
    "navigation",
    "contentinfo",
    "doc-noteref",
    "doc-endnotes",
    "header",
    "footer",
}
_BLOCKS = set(
    """p div li dt dd td th tr ul ol dl table section article main header figure address hr
    body center form details summary""".split()
)
_ROLES = {
    **dict.fromkeys(["h1", "h2", "h3", "h4", "h5", "h6"], Role.HEADING),
    **dict.fromkeys(["figcaption", "caption"], Role.CAPTION),
    "blockquote": Role.QUOTATION,
}
_HIDDEN = re.compile(r"display\s*:\s*none", re.I)
_FRONT_MATTER = re.compile(
    r"\A(---|\+\+\+)[ \t]*\n(?:#[^\n]*\n)*[\w-]+ ?[:=].{0,5000}?\n\1[ \t]*\n", re.S
)
# No program wraps so wide: this writer ends paragraphs with a single line end.
_WHOLE_PARAGRAPH = re.compile(r"^(?=[^\n]{200})[^\n]*[.!?][\"'\u201d)]?[ \t]*$", re.M)
_PAGE_END = re.compile(r"</(?:body|html)\s*>", re.I)  # browsers read on after it
_LINE_BREAK = "\u2028"


def read_html(data: bytes) -> Document:
    return Document.of(_blocks(decode(data)), "the page holds no prose")


def read_markdown(data: bytes) -> Document:
    text = _FRONT_MATTER.sub("", re.sub(r"\r\n?", "\n", decode(data).replace("\xa0", " ")))
    within_limit(len(text), MOST_CHARACTERS, "characters")
    markdown = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    # A tag that prose only mentions, such as <script>, would swallow the rest.
    markdown.add_render_rule(
        "html_inline", lambda _, tokens, at, *__: "<br>" * tokens[at].content.startswith("<br")
    )
    markdown.add_render_rule("code_block", _indented)
    html = markdown.render(_WHOLE_PARAGRAPH.sub("\\g<0>\n", text))
    return Document.of(_blocks(html), "the Markdown holds no prose, only code or markup")


def _indented(_: Any, tokens: Any, at: int, *__: Any) -> str:
    return "".join(
        f"<p>{escape(part)}</p>"
        for part in tokens[at].content.split("\n\n")
        if reads_as_prose(part)
    )


def _blocks(html: str) -> list[tuple[str, Role]]:
    parser = lxml.html.HTMLParser(
        encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True
    )
    root = lxml.etree.fromstring(_PAGE_END.sub("", html).encode(errors="replace"), parser)
    if any(error.level_name == "FATAL" for error in parser.error_log):
        raise DocumentError("the markup is nested too deeply or damaged")
    blocks: list[tuple[str, Role]] = []
    pieces: list[str] = []
    roles = [Role.PROSE]
    walk = lxml.etree.iterwalk(root, ("start", "end")) if root is not None else None
    for event, element in walk or ():
        if element.tag in _BLOCKS or element.tag in _ROLES or element.tag == "pre":
            blocks += [
                (text, roles[-1])
                for text in split_at_line_breaks("".join(pieces).split(_LINE_BREAK))
            ]
            pieces = []
        if event == "end":
            roles.pop()
            pieces.append(element.tail or "")
            continue
        roles.append(_ROLES.get(element.tag, roles[-1]))
        if _is_furniture(element):
            walk.skip_subtree()  # type: ignore[union-attr]
        else:
            pieces.append(_LINE_BREAK if element.tag == "br" else element.text or "")
    return blocks


def _is_furniture(element: lxml.html.HtmlElement) -> bool:
    return (
        element.tag in _NOT_PROSE
        or (
            element.tag == "header"
            and next(element.iterancestors("article", "main", "section"), None) is None
        )
        # LibreOffice marks page headers and footers with a title.
        or (element.tag == "div" and element.get("title") in _NOT_PROSE_ROLES)
        or element.get("role") in _NOT_PROSE_ROLES
        or element.get("hidden") is not None
        or bool(_HIDDEN.search(element.get("style", "")))
    )
