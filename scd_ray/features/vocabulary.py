"""What a model knows of its corpus: how rare each gram is, the common ones, and word vectors."""

from dataclasses import dataclass, field, fields
from functools import cached_property

import numpy as np

from scd_ray.arrays import Array, pack, unpack
from scd_ray.compiled import compiled
from scd_ray.features.lookup import find, index_of
from scd_ray.features.ngrams import MEASURES, WORD_COUNT, Grams
from scd_ray.features.rates import SparseRows, gram_rates

# A profile ends with the measures, the words' mean idf, and the share of unknown words.
PROFILE_MEASURES = MEASURES + 2
_MOST_DEVIATIONS = 5  # from the mean, at which a profile is clipped
_IDF_UNIT = 64  # brings the mean idf to the size of the other measures


@dataclass(frozen=True)
class Vocabulary:
    """Describes a paragraph by a profile of its habits, and by its topic."""

    idf: Array  # (buckets,): inverse paragraph frequency, by a gram's low bits
    columns: Array  # (columns,): the grams whose rates make a profile
    words: Array  # (words,): the grams that have a vector
    vectors: Array  # (words, dimensions)
    mean: Array  # (columns + PROFILE_MEASURES,)
    scale: Array  # (columns + PROFILE_MEASURES,)
    # (kinds, 1, buckets): how strongly each gram points to one author. Only in format 2.
    tells: Array = field(default_factory=lambda: np.zeros((0, 1, 1), np.uint8))
    # The places in a profile that pairs are compared on directly.
    compared: Array = field(default_factory=lambda: np.zeros(0, np.int64))
    # (buckets,): an adapted model compares paragraphs by its own corpus's idf. Otherwise empty.
    pair_idf: Array = field(default_factory=lambda: np.zeros(0, np.uint8))

    @classmethod
    def from_bytes(cls, data: bytes) -> "Vocabulary":
        arrays = unpack(data)
        return cls(arrays.pop("rarity"), **arrays)

    def to_bytes(self) -> bytes:
        arrays = {field.name: getattr(self, field.name) for field in fields(self)}
        arrays["rarity"] = arrays.pop("idf")  # its name in the stored format
        return pack(arrays)

    def profiles_and_topics(self, grams: Grams) -> tuple[Array, Array]:
        """Return each paragraph's standardised rates and measures, and its mean word vector."""
        # Row 0 of the vectors is for the unknown words, and holds zeros.
        rows = np.empty(len(grams.words), np.uint32)
        _find_rows(self._word_index, grams.words, rows)
        weights = self.idf[grams.words & (len(self.idf) - 1)].astype(np.float32)
        topics = SparseRows(weights, rows, grams.word_starts).times(self._padded_vectors)
        topics /= np.linalg.norm(topics, axis=1, keepdims=True) + 1e-6

        words = np.maximum(grams.measures[:, WORD_COUNT], 1)
        measures = [
            np.log1p(grams.measures) / 2,
            _sums(weights, grams.word_starts) / words / _IDF_UNIT,
            np.sqrt(_sums(rows == 0, grams.word_starts) / words),
        ]
        profiles = np.zeros((len(words), len(self.mean)), np.float32)
        profiles[:, -PROFILE_MEASURES:] = np.column_stack(measures)
        if len(self.columns):
            no_ceilings = np.full(len(self.columns), np.inf, np.float32)
            gram_rates(grams, self._column_index, no_ceilings).write_into(profiles)
        profiles -= self.mean
        profiles *= self.scale
        return np.clip(profiles, -_MOST_DEVIATIONS, _MOST_DEVIATIONS, out=profiles), topics

    @property
    def weightings(self) -> list[Array]:
        """The weights of the grams, for each way in which pairs of paragraphs are compared."""
        return [self.pair_idf if len(self.pair_idf) else self.idf, *self.tells[:, 0]]

    @cached_property
    def _column_index(self) -> Array:
        return index_of(self.columns)

    @cached_property
    def _word_index(self) -> Array:
        return index_of(self.words)

    @cached_property
    def _padded_vectors(self) -> Array:
        return np.pad(self.vectors.astype(np.float32), ((1, 0), (0, 0)))


def _sums(values: Array, starts: Array) -> Array:
    """Add up each paragraph's whole numbers. A paragraph may have none."""
    running = np.concatenate([[0], np.cumsum(values, dtype=np.int64)])
    return np.diff(running[starts])


@compiled
def _find_rows(index: Array, words: Array, rows: Array) -> None:
    for at in range(len(words)):
        rows[at] = find(index, words[at]) + 1
