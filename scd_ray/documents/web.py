"""Web pages: the article, without the comments, notices and teasers around it."""

import re
import warnings
from collections import Counter

from scd_ray.documents.archives import Element
from scd_ray.documents.blocks import Block, document_of
from scd_ray.documents.document import MOST_UNPACKED_BYTES, Document, within_limit
from scd_ray.documents.english import SHORTEST_PROSE
from scd_ray.documents.html import blocks_in, parse_html
from scd_ray.documents.plain import decode

_SURROUNDINGS = re.compile(
    r"comment|disqus|cookie|consent|sidebar|related|teaser|promo|newsletter|subscribe|footer|share"
)
_STRETCH = 30  # letters by which a block is recognised in the extractor's text


def read_web_page(data: bytes) -> Document:
    within_limit(len(data), MOST_UNPACKED_BYTES, "bytes")
    page = parse_html(decode(data))
    found = list(blocks_in(page))
    kept = _article(page, found)
    outside = sum(len(block.text.split()) for block, _ in found) - sum(
        len(block.text.split()) for block in kept
    )
    notices = [f"{outside:,} words around the page's article were not read"] * bool(outside)
    return document_of(kept, "the page holds no prose", notices)


def _article(page: Element, found: list[tuple[Block, Element]]) -> list[Block]:
    """Keep the blocks within the smallest element that holds all of the extractor's article.

    The extractor's own text lacks the markup's roles, and now and then a paragraph.
    """
    prose = [(block, holder) for block, holder in found if len(block.text) >= SHORTEST_PROSE]
    if not any(_has_a_name(holder) for _, holder in prose):  # as a word processor saves an essay
        return [block for block, _ in found]
    with warnings.catch_warnings(action="ignore"):  # of a proxy library that only its crawler needs
        from trafilatura import extract

    extracted = _letters(extract(page, include_comments=False, fast=True) or "")
    in_article, position = [], 0
    for block, holder in prose:
        letters = _letters(block.text)
        middle = letters[len(letters) // 2 :][:_STRETCH]
        if (at := extracted.find(middle, position, position + len(letters) + 20_000)) >= 0:
            in_article.append(holder)
            position = at
    if not in_article:
        return [block for block, _ in found]
    holding = Counter(a for holder in in_article for a in holder.iterancestors())
    article = next(
        (a for a in in_article[0].iterancestors() if holding[a] == len(in_article)), page
    )
    article = (
        next(article.iterancestors("article"), article) if article.tag != "article" else article
    )
    certain = set(in_article)

    def is_inside(holder: Element) -> bool:
        for element in (holder, *holder.iterancestors()):
            if element is article or element in certain:
                return True
            if element not in holding and _is_named_as_surroundings(element):
                return False
        return False

    return [block for block, holder in found if is_inside(holder)]


def _has_a_name(holder: Element) -> bool:
    """Tell whether a block lies in any section that the page's layout sets apart."""
    sections = holder.iterancestors("div", "section", "article", "main", "form", "ul", "ol")
    return _is_named_as_surroundings(holder) or any(
        section.tag in ("article", "main") or section.get("class") or section.get("id")
        for section in sections
    )


def _is_named_as_surroundings(element: Element) -> bool:
    return bool(_SURROUNDINGS.search(f"{element.get('class')} {element.get('id')}".lower()))


def _letters(text: str) -> str:
    return re.sub(r"\W+", "", text)
