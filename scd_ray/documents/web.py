"""Read the article of a web page, without the comments, notices and teasers around it."""

import re
import warnings
from collections import Counter

from scd_ray.documents.archives import Element
from scd_ray.documents.blocks import document_of
from scd_ray.documents.document import MOST_UNPACKED_BYTES, Document, within_limit
from scd_ray.documents.english import SHORTEST_PROSE
from scd_ray.documents.html import HtmlBlock, blocks_in, parse_html
from scd_ray.documents.plain import decode

_SURROUNDINGS = re.compile(
    r"comment|disqus|cookie|consent|sidebar|related|teaser|promo|newsletter|subscribe|footer|share"
)
_SAMPLE_LETTERS = 30  # from the middle of a block, by which it is found in the extracted article
_MOST_LETTERS_SKIPPED = 20_000  # of the extracted article, between one block and the next


def read_web_page(data: bytes) -> Document:
    """Read a web page's article, with a notice of how many words around it were left out."""
    within_limit(len(data), MOST_UNPACKED_BYTES, "bytes")
    page = parse_html(decode(data))
    blocks = list(blocks_in(page))
    article = _article_blocks(page, blocks)
    notices = []
    if words_left_out := _count_words(blocks) - _count_words(article):
        notices.append(f"{words_left_out:,} words around the page's article were not read")
    return document_of([found.block for found in article], "the page holds no prose", notices)


def _article_blocks(page: Element, blocks: list[HtmlBlock]) -> list[HtmlBlock]:
    """Keep the blocks within the smallest element that holds all that trafilatura extracts.

    The extracted text itself is not used: it lacks the markup's roles, and at times a paragraph.
    """
    prose = [found for found in blocks if len(found.block.text) >= SHORTEST_PROSE]
    if not any(_is_in_a_section(found.element) for found in prose):
        return blocks  # a page with no layout, as a word processor saves an essay
    extracted = _extracted_elements(page, prose)
    if not extracted:
        return blocks
    # For each element, how many of the extracted ones lie within it.
    extracted_within = Counter(outer for element in extracted for outer in element.iterancestors())
    ancestors = extracted[0].iterancestors()
    article = next((a for a in ancestors if extracted_within[a] == len(extracted)), page)
    if article.tag != "article":
        article = next(article.iterancestors("article"), article)
    surely_in_article = {article, *extracted}

    def is_in_article(element: Element) -> bool:
        for outer in (element, *element.iterancestors()):
            if outer in surely_in_article:
                return True
            if outer not in extracted_within and _is_named_as_surroundings(outer):
                return False
        return False

    return [found for found in blocks if is_in_article(found.element)]


def _extracted_elements(page: Element, blocks: list[HtmlBlock]) -> list[Element]:
    """Return the elements of the blocks whose text trafilatura takes for the page's article."""
    with warnings.catch_warnings(action="ignore"):  # of a proxy library that only its crawler needs
        from trafilatura import extract

    article = _letters(extract(page, include_comments=False, fast=True) or "")
    elements = []
    position = 0
    for found in blocks:
        letters = _letters(found.block.text)
        sample = letters[len(letters) // 2 :][:_SAMPLE_LETTERS]
        at = article.find(sample, position, position + len(letters) + _MOST_LETTERS_SKIPPED)
        if at >= 0:
            elements.append(found.element)
            position = at
    return elements


def _count_words(blocks: list[HtmlBlock]) -> int:
    return sum(len(found.block.text.split()) for found in blocks)


def _is_in_a_section(element: Element) -> bool:
    """Tell whether an element lies in any section that the page's layout sets apart."""
    sections = element.iterancestors("div", "section", "article", "main", "form", "ul", "ol")
    return _is_named_as_surroundings(element) or any(
        section.tag in ("article", "main") or section.get("class") or section.get("id")
        for section in sections
    )


def _is_named_as_surroundings(element: Element) -> bool:
    return bool(_SURROUNDINGS.search(f"{element.get('class')} {element.get('id')}".lower()))


def _letters(text: str) -> str:
    return re.sub(r"\W+", "", text)
