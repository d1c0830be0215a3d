"""Tell English prose from other languages and from code, by its commonest words."""

from collections.abc import Iterable, Sequence
from itertools import count
from typing import NamedTuple

import numpy as np

from scd_ray.arrays import Array
from scd_ray.compiled import compiled
from scd_ray.documents.sentences import may_end_paragraph

SHORTEST_PROSE = 100  # characters; the models were trained on nothing shorter
_USUAL_SHARE = 0.15  # prose has more common words than this, and code has fewer

_OTHER, _ONLY_ENGLISH, _ALSO_ENGLISH, _FOREIGN = range(4)
_WORDS = {
    _ONLY_ENGLISH: """the and of that it with you this not but they from which would can if there
        their what when were been your should about she his more than because it's don't i'm some
        our how""",
    # These are common in Danish, Dutch, Polish or others too, so they count only beside the above.
    _ALSO_ENGLISH: "to for are be have or by at has will had we my all",
    _FOREIGN: """og er det som af av til ikke jeg med har på och att är inte een het niet zijn dat
        ik voor und der das ist nicht ich sie les des est une que pas los las una por não che nie
        się jest że je se na jsem care și""",
}
# A word's key is its last eight bytes. No listed word has so many, so no longer one matches it.
_KINDS_BY_KEY = {
    int.from_bytes(word.encode()): kind for kind, words in _WORDS.items() for word in words.split()
}
# A hash table of keys and kinds, just large enough that each word has a slot of its own.
_SLOTS = next(n for n in count(500) if len({k % n for k in _KINDS_BY_KEY}) == len(_KINDS_BY_KEY))
_TABLE = np.zeros((_SLOTS, 2), np.int64)
_TABLE[np.array(list(_KINDS_BY_KEY)) % _SLOTS] = list(_KINDS_BY_KEY.items())
_SPACE = ord(" ")


class WordCounts(NamedTuple):
    """How many of a text's words are of each kind."""

    other: int
    only_english: int
    also_english: int
    foreign: int

    @classmethod
    def total_of(cls, parts: Iterable["WordCounts"]) -> "WordCounts":
        """Add up the counts of a text's parts."""
        return cls(*map(sum, zip(*parts, strict=True)))

    @property
    def english_share(self) -> float:
        """The share of the words that are among the commonest in English."""
        return (self.only_english + self.also_english) / (sum(self) or 1)

    def is_english(self, least_share: float) -> bool:
        """Tell whether at least this share of the words is English, and few are foreign."""
        return self.english_share >= least_share and self.foreign <= self.only_english + 1


def count_words(texts: Sequence[str]) -> list[WordCounts]:
    """Count the words of each text. Many texts at once cost far less than each alone."""
    encoded = [text.replace("\xa0", " ").encode(errors="replace") for text in texts]
    data = np.frombuffer(b" ".join([*encoded, b""]).lower(), np.uint8)
    counts = np.zeros((len(texts), len(WordCounts._fields)), np.int64)
    lengths = np.array(list(map(len, encoded)), np.int64)
    _count_kinds(data, lengths, np.empty(len(data), np.int64), counts)
    return list(map(WordCounts._make, counts.tolist()))


def reads_as_prose(text: str) -> bool:
    """Tell whether text in the font or indent of code is prose, as a pasted passage often is."""
    is_whole = len(text) >= SHORTEST_PROSE and may_end_paragraph(text.rstrip())
    return is_whole and count_words([text])[0].english_share > _USUAL_SHARE


@compiled
def _count_kinds(data: Array, lengths: Array, keys: Array, counts: Array) -> None:
    start = 0
    for row in range(len(lengths)):
        text = data[start : start + lengths[row] + 1]
        start += len(text)
        key = words = 0
        # Without a branch: a word's key is overwritten until a space follows it.
        for at in range(len(text)):
            is_space = text[at] <= _SPACE
            keys[words] = key
            words += is_space & (key != 0)
            key = (key << 8 | text[at]) * (not is_space)
        for at in range(words):
            slot = np.uint64(keys[at]) % np.uint64(_SLOTS)
            counts[row, _TABLE[slot, 1] * (_TABLE[slot, 0] == keys[at])] += 1
