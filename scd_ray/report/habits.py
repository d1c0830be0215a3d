"""Habits that a reader can check by eye, counted on both sides of a change.

They describe the text. The model does not see these counts, and they are not its reasons.
"""

import re
from math import log
from typing import NamedTuple

from scd_ray.features.complexity import words_in
from scd_ray.features.lexicon import WORD_CLASSES


def _any_of(*classes: str) -> str:
    words = "|".join(word for name in classes for word in WORD_CLASSES[name])
    return rf"(?i)\b(?:{words})\b(?!')"


_PATTERNS = {
    "Contractions": _any_of("contraction", "negative contraction"),
    "Apostrophes left out": _any_of("apostrophe left out"),
    "I, me, my": r"(?i)\b(?:i|me|my|mine|myself)\b(?!\.e)",
    "We, us, our": r"\b(?:[Ww]e|us|[Oo]urs?|ourselves)\b",
    "You, your": r"(?i)\byou(?:rs?|rself)?\b",
    "Formal linking words": _any_of("connective", "bookish"),
    "Casual words": _any_of("chat"),
    "Fillers": r"(?i)\b(?:just|actually|basically|literally|pretty|anyway|honestly)\b",
    "Intensifiers": _any_of("intensifier"),
    "Hedges": _any_of("hedge"),
    "British spellings": _any_of("british"),
    "American spellings": _any_of("american"),
    "Long words (ten letters or more)": r"\b[^\W\d_]{10,}\b",
    "Abstract nouns": r"\b\w{3,40}(?:tion|sion|ment|ness|ity)s?\b",
    "Passive verbs": r"\b(?:is|are|was|were|be|been) (?:\w{1,20}ly )?\w{2,20}ed\b",
    "The word \u201cof\u201d": r"\bof\b",
    "The word \u201cwhich\u201d": r"\bwhich\b",
    "Sentences that open with And, But or So": r"(?:^|(?<=[.!?] ))(?:And|But|So)\b",
    "Sentences that open in lower case": r"(?:^|(?<=[a-z]{2}[.!?] ))[a-z]+",
    "Commas": r",(?!\d)",
    "Semicolons": ";",
    "Colons": r":(?= )",
    "Dashes": r"[\u2013\u2014]|--| - ",
    "Brackets": r"\(",
    "Question marks": r"\?",
    "Exclamation marks": "!+",
    "Ellipses": r"\.{3,}",
    "Numbers in figures": r"\b\d[\d,.]{0,20}\b",
    "A space before punctuation": r" [,.;!?](?= |$)",
}
_HABITS = {name: re.compile(pattern) for name, pattern in _PATTERNS.items()}
_SENTENCE_END = re.compile(r"[.!?][\"')]?(?= |$)")
_LONGEST_SIDE = 6000  # characters
_SHOWN, _CONTEXT = 4, 32
_NOTABLE = 2.7  # the G statistic that chance passes one time in ten


class Difference(NamedTuple):
    habit: str
    before: int
    after: int
    examples: list[tuple[str, str, str]]  # the match, between what leads and follows it


class Contrast(NamedTuple):
    words: tuple[int, int]
    sentence_lengths: tuple[int, int]
    differences: list[Difference]


def contrast(before: list[str], after: list[str]) -> Contrast:
    """For paragraphs with plain quotes and single spaces."""
    texts = " ".join(before)[-_LONGEST_SIDE:], " ".join(after)[:_LONGEST_SIDE]
    first, second = (max(1, len(words_in(text))) for text in texts)
    ranked = []
    for name, pattern in _HABITS.items():
        one, other = (list(pattern.finditer(text)) for text in texts)
        surprise = _g_statistic((len(one), len(other)), (first, second))
        if surprise > _NOTABLE:
            commoner = one if len(one) / first > len(other) / second else other
            examples = [_in_context(match) for match in commoner[:: -(-len(commoner) // 2)]]
            ranked.append((surprise, Difference(name, len(one), len(other), examples)))
    ends = [max(1, len(_SENTENCE_END.findall(text))) for text in texts]
    differences = [difference for _, difference in sorted(ranked, reverse=True)[:_SHOWN]]
    return Contrast((first, second), (round(first / ends[0]), round(second / ends[1])), differences)


def _g_statistic(counts: tuple[int, int], sizes: tuple[int, int]) -> float:
    rate = sum(counts) / sum(sizes)
    return 2 * sum(n * log(n / (rate * size)) for n, size in zip(counts, sizes, strict=True) if n)


def _in_context(match: re.Match[str]) -> tuple[str, str, str]:
    text, (start, end) = match.string, match.span()
    lead, follow = text[max(0, start - _CONTEXT) : start], text[end : end + _CONTEXT]
    return (
        "\u2026" + lead.partition(" ")[2] if start > _CONTEXT else lead,
        match[0],
        follow.rpartition(" ")[0] + "\u2026" if end + _CONTEXT < len(text) else follow,
    )
