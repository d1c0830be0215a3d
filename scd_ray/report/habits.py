"""Count the habits of writing that a reader can check by eye.

They describe the text. The model does not see these counts, and they are not its reasons.
"""

import re
from typing import NamedTuple

from scd_ray.documents.sentences import sentences_in
from scd_ray.features.lexicon import WORD_CLASSES

_WORD = re.compile(r"[^\W_]+(?:['.,-][^\W_]+)*")
SENTENCES = "sentences"  # counted like a habit, though it has no pattern


class Habit(NamedTuple):
    """A feature of writing, and the pattern that finds each use of it."""

    name: str  # in words that can follow "far more"
    pattern: re.Pattern[str]
    # A broad habit shows in every paragraph, and is the likeliest to differ between two writers.
    is_broad: bool = False


def _any_word(words: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![\w'-])(?:{'|'.join(words.split())})(?![\w'-]|\.\w)", re.I)


def _any_word_of_classes(*names: str) -> re.Pattern[str]:
    return _any_word(" ".join(word for name in names for word in WORD_CLASSES[name]))


HABITS = [
    Habit("long words (eight letters or more)", re.compile(r"\b[^\W\d_]{8,}\b"), is_broad=True),
    Habit(
        "short words (four letters or fewer)",
        re.compile(r"(?<![\w'-])[^\W\d_]{1,4}(?![\w'-])"),
        is_broad=True,
    ),
    Habit("commas", re.compile(r",(?!\d)"), is_broad=True),
    Habit(
        "words that end in -tion, -ment, -ness or -ity",
        re.compile(r"\b[^\W\d_]{3,40}(?:tions?|ments?|ness|ity|ities)\b"),
        is_broad=True,
    ),
    Habit(
        "personal pronouns",
        _any_word("i me my we us our you your he him his she her they them their it"),
        is_broad=True,
    ),
    Habit("words that end in -ing", re.compile(r"\b[^\W\d_]{3,40}ing\b")),
    Habit("words that end in -ly", re.compile(r"\b[^\W\d_]{4,40}ly\b")),
    Habit("hyphenated words", re.compile(r"\b[^\W\d_]{1,40}-[^\W\d_]{1,40}\b")),
    Habit("contractions", _any_word_of_classes("contraction", "negative contraction")),
    Habit("uses of \u201cI\u201d, \u201cme\u201d and \u201cmy\u201d", _any_word("i me my")),
    Habit("uses of \u201cyou\u201d and \u201cyour\u201d", _any_word("you your")),
    Habit("uses of \u201cof\u201d", _any_word("of")),
    Habit("uses of \u201cand\u201d", _any_word("and")),
    Habit("formal linking words", _any_word_of_classes("connective")),
    Habit("British spellings", _any_word_of_classes("british")),
    Habit("semicolons", re.compile(";")),
    Habit("dashes", re.compile(r"[\u2013\u2014]|--| - ")),
    Habit("brackets", re.compile(r"\(")),
    Habit("question and exclamation marks", re.compile("[?!]+")),
    Habit("numbers in figures", re.compile(r"\b\d(?:[\d,.]{0,20}\d)?\b")),
]


class Counts(NamedTuple):
    """The number of words in a passage, and of the uses of each habit."""

    words: int
    habits: dict[str, int]  # by name, with the number of sentences

    def rate(self, name: str) -> float:
        """Return a habit's uses per word."""
        return self.habits[name] / self.words


def count_habits(paragraphs: list[str]) -> Counts:
    """Count the words and habits in normalised paragraphs, with plain quotes and single spaces."""
    text = "\n".join(paragraphs)
    habits = {habit.name: len(habit.pattern.findall(text)) for habit in HABITS}
    sentences = sum(len(sentences_in(paragraph)) for paragraph in paragraphs)
    return Counts(max(1, len(_WORD.findall(text))), habits | {SENTENCES: max(1, sentences)})
