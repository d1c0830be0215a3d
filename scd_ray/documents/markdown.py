"""Markdown, which is read by way of HTML."""

import re
from html import escape
from typing import Any

from markdown_it import MarkdownIt
from mdit_py_plugins.footnote import footnote_plugin

from scd_ray.documents.blocks import document_of
from scd_ray.documents.document import MOST_CHARACTERS, Document, within_limit
from scd_ray.documents.english import reads_as_prose
from scd_ray.documents.html import blocks_in, parse_html
from scd_ray.documents.plain import decode
from scd_ray.errors import DocumentError

_FRONT_MATTER = re.compile(
    r"\A(---|\+\+\+)[ \t]*\n(?:#[^\n]*\n)*[\w-]+ ?[:=].{0,5000}?\n\1[ \t]*\n", re.S
)
# No program wraps so wide: this writer ends paragraphs with a single line end.
_WHOLE_PARAGRAPH = re.compile(r"^(?=[^\n]{200})[^\n]*[.!?][\"'\u201d)]?[ \t]*$", re.M)
_DISPLAYED_FORMULA = re.compile(r"^[ \t]*(\$\$[^$]{1,5000}\$\$|\\\[[^$]{1,5000}?\\\])[ \t]*$", re.M)
_MOST_NESTING = 100  # a list takes two levels; the parser drops all that follows a deeper one
_ENTITY = re.compile(r"&#?\w+;")


def read_markdown(data: bytes) -> Document:
    source = decode(data)
    within_limit(len(source), MOST_CHARACTERS, "characters")
    text = _FRONT_MATTER.sub("", re.sub(r"\r\n?", "\n", source.replace("\xa0", " ")))
    text = _DISPLAYED_FORMULA.sub(_formula, _WHOLE_PARAGRAPH.sub("\\g<0>\n", text))
    parser, environment = _parser(), dict[str, Any]()
    tokens = parser.parse(text, environment)
    if any(token.level >= _MOST_NESTING - 1 for token in tokens):
        raise DocumentError("the Markdown's lists or quotations are nested too deeply")
    page = parse_html(parser.renderer.render(tokens, parser.options, environment))
    blocks = [block for block, _ in blocks_in(page)]
    document = document_of(blocks, "the Markdown holds no prose, only code or markup")
    document.text, document.spans = source, _spans(document.paragraphs, source)
    return document


def _parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"maxNesting": _MOST_NESTING})
    parser.enable(["table", "strikethrough"]).use(footnote_plugin, move_to_end=False)
    rules = {
        "footnote_ref": "",
        "footnote_reference_open": '<div class="footnote">',
        "footnote_reference_close": "</div>",
    }
    for name, html in rules.items():
        parser.add_render_rule(name, lambda *_, html=html: html)
    # A tag that prose only mentions, such as <script>, would swallow the rest.
    parser.add_render_rule(
        "html_inline", lambda _, tokens, at, *__: "<br>" * tokens[at].content.startswith("<br")
    )
    parser.add_render_rule("code_block", _indented)
    return parser


def _formula(match: re.Match[str]) -> str:
    return f'\n<div class="math">{escape(" ".join(match[1].split()))}</div>\n'


def _indented(_: Any, tokens: Any, at: int, *__: Any) -> str:
    return "".join(
        f"<p>{escape(part)}</p>"
        for part in tokens[at].content.split("\n\n")
        if reads_as_prose(part)
    )


def _spans(paragraphs: list[str], source: str) -> list[list[int]]:
    """Find each paragraph in the source, where markup may lie between its words."""
    # A character that is written as an entity is not in the source.
    token = re.compile(r"[A-Za-z0-9]+|[.,:!?()-]" if _ENTITY.search(source) else r"\w+|\S")
    spans, floor = [], 0
    for paragraph in paragraphs:
        start = source.find(paragraph, floor, floor + len(paragraph) + 100)
        end = start + len(paragraph)
        if start < 0:
            end, found = floor, []
            for word in token.findall(paragraph):
                if (at := source.find(word, end, end + 100_000)) >= 0:
                    end = at + len(word)
                    found.append(word)
            # Back again from its end, in case its first words are also in code that was left out.
            start = end
            for word in reversed(found):
                start = source.rfind(word, floor, start)
        spans.append([start, end])
        floor = end
    return spans
