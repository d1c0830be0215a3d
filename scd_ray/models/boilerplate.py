"""Recognise text that came with a document: declarations, instructions, licences and the like."""

import math
import re
from collections.abc import Sequence, Set
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from scd_ray.arrays import Array, unpack
from scd_ray.compiled import compiled, inlined
from scd_ray.documents.document import Role
from scd_ray.features.words import hash_words, shingles_of

WEIGHTS = Path(__file__).with_name("shipped") / "boilerplate.npz"
BUCKET_BITS = 17
_MULTIPLIER = np.uint64(2_654_435_761)  # 2**32 over the golden ratio spreads hashes evenly
_MOST_WORDS_COUNTED = 60
# The logit that a paragraph needs, which is lower where boilerplate is expected.
_ANYWHERE, _AT_AN_END, _EXPECTED = -0.3, -2.3, -3.3
_NEAR_AN_END = 3  # paragraphs of prose
_REPEATED = 0.6  # the share of a paragraph's shingles
_TITLE = re.compile(
    r"[\d.# ]*(?:[\w'-]+ ){0,3}(?:declaration|acknowledge?ments?|instructions|prompt|disclaimer|"
    r"disclosure|licen[cs]e|copyright|pledge|biography|about the authors?|assignment(?: brief)?|"
    r"task|question|statement|cover sheet)(?: \w+){0,3}:?",
    re.I,
)
# How Project Gutenberg and its mirrors frame a book.
_BOOK_FRAME = re.compile(r"\*{3} ?(START|END) OF (?:THE|THIS) .{0,40}E(?:BOOK|TEXT)", re.I)


def mark_boilerplate(
    paragraphs: list[str], roles: list[Role], all_logits: list[float], template: Set[int]
) -> None:
    """Give the role of boilerplate to the paragraphs that came with the document, in place.

    `all_logits` are the paragraphs' `boilerplate_logits`, and `template` holds the shingles that
    the document's corpus repeats.
    """
    _mark_outside_frame(paragraphs, roles)
    prose = [at for at, role in enumerate(roles) if role is Role.PROSE]
    if not prose:
        return
    logits = [all_logits[at] for at in prose]
    if template:
        for number, shingles in enumerate(shingles_of([paragraphs[at] for at in prose])):
            if is_repeated(shingles, template):
                logits[number] = np.inf
    if max(logits) <= _EXPECTED:
        return
    is_boilerplate = [
        logit > (_EXPECTED if _follows_title(at, paragraphs, roles) else _ANYWHERE)
        for at, logit in zip(prose, logits, strict=True)
    ]
    for order in (range(len(prose)), range(len(prose))[::-1]):
        # From each end inwards, until the writer's own prose begins.
        for step, number in enumerate(order):
            is_enclosed = any(is_boilerplate[n] for n in order[step + 1 : _NEAR_AN_END])
            if not (
                is_boilerplate[number]
                or logits[number] > (_EXPECTED if is_enclosed else _AT_AN_END)
            ):
                break
            is_boilerplate[number] = True
    for at, found in zip(prose, is_boilerplate, strict=True):
        if found:
            roles[at] = Role.BOILERPLATE


def is_repeated(shingles: Set[int], elsewhere: Set[int]) -> bool:
    """Tell whether a paragraph stands elsewhere too, but for a name or a few changed words."""
    return len(shingles & elsewhere) > _REPEATED * len(shingles)


def boilerplate_logits(paragraphs: Sequence[str]) -> Array:
    """Score each paragraph by a logistic regression on its words, stems and word pairs."""
    weights, bias = _classifier()
    logits = np.full(len(paragraphs), bias)
    _add_weights(*hash_words(paragraphs), weights, logits)
    return logits


@compiled
def _add_weights(
    hashes: Array, is_new: Array, starts: Array, weights: Array, logits: Array
) -> None:
    for row in range(len(logits)):
        total = 0.0
        for word in range(starts[row], starts[row + 1]):
            for kind in range(3):
                total += weights[bucket_of(hashes[word, kind])] * is_new[word]
        logits[row] += total * length_scale(starts[row + 1] - starts[row])


@inlined
def bucket_of(hashed: Any) -> Any:
    """Return the place of a hash, or of each in an array, among the classifier's weights."""
    return (hashed * _MULTIPLIER & 0xFFFFFFFF) >> (32 - BUCKET_BITS)


@inlined
def length_scale(word_count: int) -> float:
    """Scale a paragraph's evidence, which grows more slowly than its length and only so far."""
    return math.sqrt(min(word_count + 1, _MOST_WORDS_COUNTED)) / (word_count + 1)


@cache
def _classifier() -> tuple[Array, float]:
    stored = unpack(WEIGHTS.read_bytes())
    return stored["weights"].astype(np.float32), float(stored["bias"])


def _follows_title(at: int, paragraphs: list[str], roles: list[Role]) -> bool:
    """Tell whether a paragraph comes right after a title such as "Declaration"."""
    is_title = at > 0 and roles[at - 1] in (Role.HEADING, Role.SHORT)
    return is_title and bool(_TITLE.fullmatch(paragraphs[at - 1][:100]))


def _mark_outside_frame(paragraphs: list[str], roles: list[Role]) -> None:
    """Mark what lies before the start of a Project Gutenberg book, and after its end."""
    is_outside, inside_since = False, 0
    for at, text in enumerate(paragraphs):
        if text.startswith("***") and (frame := _BOOK_FRAME.match(text)):
            is_outside = frame[1].upper() == "END"
            start = at if is_outside else inside_since
            roles[start : at + 1] = [Role.BOILERPLATE] * (at + 1 - start)
            inside_since = at
        elif is_outside:
            roles[at] = Role.BOILERPLATE
