"""Read Markdown, by rendering it as HTML and reading that."""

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
    r"\A(---|\+\+\+)[ \t]*\n(?:#[^\n]*\n)*[\w-]+ *[:=].{0,5000}?\n\1[ \t]*\n", re.S
)
# In YAML, what follows a blank line is a key, an item or a comment, or is indented.
_PARAGRAPH_START = re.compile(r"\n\n(?![-#\s]|[^\n:.,]{1,40}:(?!\S))")
# No program wraps lines at 200 characters, so such a line that ends a sentence ends a paragraph.
_WHOLE_PARAGRAPH = re.compile(r"^(?=[^\n]{200})[^\n]*[.!?][\"'\u201d)]?[ \t]*$", re.M)
_DISPLAYED_FORMULA = re.compile(
    r"^[ \t]*(\$\$[^$]{1,5000}\$\$|\\\[(?:(?!\\[\[\]])[^$]){1,5000}\\\])[ \t]*$", re.M
)
_MOST_NESTING = 100  # a list takes two levels; the parser drops all that follows a deeper one
_ENTITY = re.compile(r"&#?\w+;")
# How many characters of markup may lie before a paragraph that is copied whole, or before a word.
_MOST_MARKUP_BEFORE_PARAGRAPH = 100
_MOST_MARKUP_BEFORE_WORD = 100_000


def read_markdown(data: bytes) -> Document:
    """Read a Markdown file's prose, with each paragraph's position in the source."""
    source = decode(data)
    within_limit(len(source), MOST_CHARACTERS, "characters")
    text = re.sub(r"\r\n?", "\n", source.replace("\xa0", " "))
    text = _without_front_matter(text)
    text = _WHOLE_PARAGRAPH.sub("\\g<0>\n", text)
    text = _DISPLAYED_FORMULA.sub(_render_formula, text)
    parser = _parser()
    environment: dict[str, Any] = {}  # where the parser keeps the footnotes for the renderer
    tokens = parser.parse(text, environment)
    if any(token.level >= _MOST_NESTING - 1 for token in tokens):
        raise DocumentError("the Markdown's lists or quotations are nested too deeply")
    page = parse_html(parser.renderer.render(tokens, parser.options, environment))
    blocks = [found.block for found in blocks_in(page)]
    document = document_of(blocks, "the Markdown holds no prose, only code or markup")
    document.text = source
    document.spans = _spans(document.paragraphs, source)
    return document


def _without_front_matter(text: str) -> str:
    """Drop a block of settings at the top, but not prose that only lies between two rules."""
    block = _FRONT_MATTER.match(text)
    if not block or (block[1] == "---" and _PARAGRAPH_START.search(block[0])):
        return text
    return text[block.end() :]


def _parser() -> MarkdownIt:
    """Make a parser whose HTML marks footnotes where they stand, and drops the links to them."""
    parser = MarkdownIt("commonmark", {"maxNesting": _MOST_NESTING})
    parser.enable(["table", "strikethrough"]).use(footnote_plugin, move_to_end=False)
    rules = {
        "footnote_ref": "",
        "footnote_reference_open": '<div class="footnote">',
        "footnote_reference_close": "</div>",
    }
    for name, html in rules.items():
        parser.add_render_rule(name, lambda *_, html=html: html)
    parser.add_render_rule("html_inline", _render_inline_html)
    parser.add_render_rule("code_block", _render_indented_block)
    return parser


def _render_formula(match: re.Match[str]) -> str:
    return f'\n<div class="math">{escape(" ".join(match[1].split()))}</div>\n'


def _render_inline_html(_: Any, tokens: Any, at: int, *__: Any) -> str:
    """Drop every tag but <br>. One that prose only mentions, like <script>, would hide the rest."""
    return "<br>" if tokens[at].content.lower().startswith("<br") else ""


def _render_indented_block(_: Any, tokens: Any, at: int, *__: Any) -> str:
    """Keep the prose in an indented block, which Markdown would otherwise take for code."""
    return "".join(
        f"<p>{escape(part)}</p>"
        for part in tokens[at].content.split("\n\n")
        if reads_as_prose(part)
    )


def _spans(paragraphs: list[str], source: str) -> list[list[int]]:
    """Find each paragraph in the source, where markup may lie between its words."""
    # A character that is written as an entity is not in the source.
    token = re.compile(r"[A-Za-z0-9]+|[.,:!?()-]" if _ENTITY.search(source) else r"\w+|\S")
    spans = []
    previous_end = 0
    for paragraph in paragraphs:
        limit = previous_end + _MOST_MARKUP_BEFORE_PARAGRAPH + len(paragraph)
        start = source.find(paragraph, previous_end, limit)
        end = start + len(paragraph)
        if start < 0:
            start, end = _span_of_words(token.findall(paragraph), source, previous_end)
        spans.append([start, end])
        previous_end = end
    return spans


def _span_of_words(words: list[str], source: str, earliest: int) -> tuple[int, int]:
    """Return the start and end of the first stretch of the source that has these words in order."""
    end = earliest
    found = []
    for word in words:
        if (at := source.find(word, end, end + _MOST_MARKUP_BEFORE_WORD)) >= 0:
            end = at + len(word)
            found.append(word)
    # Search back from the end, in case the first words are also in code that was left out.
    start = end
    for word in reversed(found):
        start = source.rfind(word, earliest, start)
    return start, end
