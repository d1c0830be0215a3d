"""Deibel and Löfflad's five measures of a paragraph's complexity."""

import re
from functools import lru_cache
from itertools import islice
from math import sqrt
from typing import NamedTuple

from scd_ray.features.lexicon import WORD_CLASSES

_WORD = re.compile(r"[^\W_]+(?:['\u2019][^\W_]+)*")
_SENTENCE_END = re.compile(r"""[.!?]+["')\u201d\u2019]*(?:\s+|$)""")
_VOWELS = re.compile(r"[aeiouy]+")
_SILENT_ENDING = re.compile(r"(?:[^aeiouyl]e|[aeiouy]le|[^aeiouytd]ed|[^aeiouyscgxzhl]es)$")
_CONTENT_CLASSES = """intensifier hedge filler time opinion chat courtesy swearing latin british
    american""".split()
_LINSEAR_SAMPLE = 100  # words
_FUNCTION_WORDS = {
    word for name, words in WORD_CLASSES.items() if name not in _CONTENT_CLASSES for word in words
}


class Complexity(NamedTuple):
    """The five measures of one paragraph."""

    corrected_type_token_ratio: float
    sentence_length: float  # in words
    word_length: float  # in syllables
    function_word_share: float
    linsear_write: float


def words_in(text: str) -> list[str]:
    """Split a text into words, keeping apostrophes within them."""
    return _WORD.findall(text)


def complexity(paragraph: str) -> Complexity:
    """Measure a paragraph's complexity. One without words gets zeros."""
    parts = _SENTENCE_END.split(paragraph.lower().replace("\u2019", "'"))
    sentences = [words for part in parts if (words := words_in(part))]
    words = [word for sentence in sentences for word in sentence]
    if not words:
        return Complexity(0, 0, 0, 0, 0)
    return Complexity(
        len(set(words)) / sqrt(2 * len(words)),
        len(words) / len(sentences),
        sum(map(syllables, words)) / len(words),
        sum(word in _FUNCTION_WORDS for word in words) / len(words),
        _linsear_write(sentences),
    )


@lru_cache(100_000)
def syllables(word: str) -> int:
    """Count syllables by spelling: groups of vowels, less a silent -e, -ed or -es."""
    return max(1, len(_VOWELS.findall(word)) - bool(_SILENT_ENDING.search(word[-3:])))


def _linsear_write(sentences: list[list[str]]) -> float:
    """Apply the standard formula to the first hundred words. The paper misprints its last step."""
    numbered = ((number, word) for number, words in enumerate(sentences, 1) for word in words)
    sample = list(islice(numbered, _LINSEAR_SAMPLE))
    sentence_count, _ = sample[-1]
    points = sum(3 if syllables(word) >= 3 else 1 for _, word in sample) / sentence_count
    return points / 2 if points > 20 else points / 2 - 1
