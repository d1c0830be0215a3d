"""Rewrite composed problems, so that shared vocabulary stops passing for a shared author.

In the training genres, paragraphs with many words in common are nearly always by one author. In
a pile of essays on one question they are not, and habits must decide. So some problems get a
common subject, and some get authors with made-up habits.
"""

import re
from functools import partial
from random import Random

import numpy as np

from scd_ray.features.lexicon import WORD_CLASSES
from scd_ray.training.allpairs.examples import Example
from scd_ray.training.settings import GeneralSettings

Habit = tuple[re.Pattern[str], str | None, float]  # what is rewritten, into what, and how often
_FUNCTION_WORDS = {word for words in WORD_CLASSES.values() for word in words}
_LONG_WORD = re.compile(r"\b[a-z]{4,}\b")
# A pattern, what it is rewritten into (None swaps its case), and how often at most.
_SLIPS = [
    (r",(?= )", "", 1),
    (r"(?<=\w)\. ", ", ", 0.8),
    (r"(?<=\w)\. ", " and ", 0.7),
    (r"\.$", "", 1),
    (r"(?<=\w)([,.?!])(?= |$)", r" \1", 0.8),
    (r"([,.]) ", r"\1", 0.6),
    (r"(?:^|(?<=[.!?] ))[A-Z]|\bI\b", None, 1),
    (r"(?<= )[a-z](?=[a-z]{2})", None, 0.1),
    (r"(?<=\w)'(?=\w)", "", 1),
    (r" (?:the|an?)(?= )", "", 0.6),
    (r"(?<=[a-z]{3})(?:s|ed|ing)\b", "", 0.5),
    (r"(?<=[a-z]{2})[aeiou](?=[a-z])", "", 0.12),
    (r"(?<=[a-z])([a-z])([a-z])(?=[a-z])", r"\2\1", 0.06),
]
_PREFERENCES = [
    (r" (and|but|because|that|when|so) ", r", \1 ", 0.8),
    (r", ", "; ", 0.3),
    (r", ", " - ", 0.3),
    (r",? (?:and|but) ", ". ", 0.8),
    (r"(?<=\w)\.(?= |$)", "!", 0.4),
    (r"(?<=\w)\.(?= |$)", "...", 0.5),
    (r"\b(do|does|did|is|are|was|would|could|have) not\b", r"\1n't", 1),
    (r"\b(do|does|did|is|are|was|would|could|have)n't\b", r"\1 not", 1),
    (r"\b([Ii]t|[Tt]hat|[Tt]here) is\b", r"\1's", 1),
    (r"\b([Ii]t|[Tt]hat|[Tt]here)'s\b", r"\1 is", 1),
    (r"\b(?:we|they)\b", "you", 1),
    (r"\b(?:can|could|may|might)\b", "will", 1),
    (r"\b(?:is|are) ", r"\g<0>really ", 0.4),
    (r"(?<=\. )(?=[A-Z])", "Also, ", 0.3),
    (r"(?<=\. )(?=[A-Z])", "So ", 0.3),
]
_HABITS = [(re.compile(pattern), into, most) for pattern, into, most in _SLIPS + _PREFERENCES]
_SPELLING_AND_COMMAS = [_HABITS[0], *_HABITS[len(_SLIPS) - 2 : len(_SLIPS)]]


def unedited(paragraphs: list[str], random: Random) -> list[str]:
    """Rewrite a text with the slips of a writer who is young, in a hurry or learning English."""
    chosen = _SPELLING_AND_COMMAS + random.sample(_HABITS[: len(_SLIPS)], random.randint(1, 4))
    carelessness = random.uniform(0.1, 0.8)
    habits = [(old, new, most * carelessness * random.random()) for old, new, most in chosen]
    return [_rewritten(text, habits, random) for text in paragraphs]


def restyled(
    examples: list[Example], texts: list[str], settings: GeneralSettings, random: Random
) -> tuple[list[str], list[Example]]:
    """Return the examples' paragraphs, some of them rewritten, and the examples renumbered."""
    rewritten: list[str] = []
    moved = []
    for example in examples:
        paragraphs = [texts[row] for row in example.rows]
        if random.random() < settings.one_subject:
            paragraphs = _on_one_subject(paragraphs, random)
        if random.random() < settings.made_up_habits:
            # Habits that all its authors share are a genre's, and no sign of one hand.
            shared = _made_up_habits(random) if random.random() < 0.6 else []
            habits = {
                author: shared + _made_up_habits(random) for author in np.unique(example.authors)
            }
            paragraphs = [
                _rewritten(text, habits[author], random)
                for text, author in zip(paragraphs, example.authors, strict=True)
            ]
        moved.append(example._replace(rows=len(rewritten) + np.arange(len(paragraphs))))
        rewritten += paragraphs
    return rewritten, moved


def _on_one_subject(paragraphs: list[str], random: Random) -> list[str]:
    """Replace many content words with a few that all the paragraphs then share."""
    words = [
        word for word in _LONG_WORD.findall(" ".join(paragraphs)) if word not in _FUNCTION_WORDS
    ]
    if not words:
        return paragraphs
    subject, rate = random.choices(words, k=random.randint(6, 30)), random.uniform(0.1, 0.8)

    def swap(match: re.Match[str]) -> str:
        keep = match[0] in _FUNCTION_WORDS or random.random() > rate
        return match[0] if keep else subject[int(random.random() * len(subject))]

    return [_LONG_WORD.sub(swap, text) for text in paragraphs]


def _made_up_habits(random: Random) -> list[Habit]:
    chosen = random.sample(_HABITS, random.randint(1, 5))
    return [(pattern, rewrite, most * random.uniform(0.3, 1)) for pattern, rewrite, most in chosen]


def _rewritten(text: str, habits: list[Habit], random: Random) -> str:
    for pattern, into, rate in habits:
        text = pattern.sub(partial(_rewrite, into, rate, random), text)
    return text


def _rewrite(into: str | None, rate: float, random: Random, match: re.Match[str]) -> str:
    if random.random() > rate:
        return match[0]
    return match[0].swapcase() if into is None else match.expand(into)
