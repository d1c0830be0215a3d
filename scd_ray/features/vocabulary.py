"""What a model knows of its corpus, and paragraphs described in those terms."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from scd_ray.arrays import Array
from scd_ray.compiled import compiled
from scd_ray.features.grams import CHARACTERS, MEASURES, VIEW_SHIFT, WORD, Grams
from scd_ray.features.lookup import find, index_of
from scd_ray.features.pairs import MOST_WEIGHTS, similarities, width

EXTRA = MEASURES + 2  # and the words' mean rarity, and the share of unknown words
_CLIP = 5


class Described(NamedTuple):
    """A pool of paragraphs. A document is a list of its row numbers."""

    grams: Array
    starts: Array
    profiles: Array  # (paragraphs, features): rates of common grams, and measures
    topics: Array  # (paragraphs, dimensions): mean word vectors
    tables: Array  # (paragraphs,): which of the vocabulary's tells it is compared by


@dataclass(frozen=True)
class Vocabulary:
    rarity: Array  # (buckets,): inverse paragraph frequency, by a gram's low bits
    columns: Array  # (columns,): the grams whose rates make a profile
    words: Array  # (words,): the grams that have a vector
    vectors: Array  # (words, dimensions)
    mean: Array  # (features,)
    scale: Array  # (features,)
    # (kinds, tables, buckets): how strongly sharing a gram tells of one author. Only in training
    # is there more than one table.
    tells: Array = field(default_factory=lambda: np.zeros((0, 1, 1), np.uint8))
    # The places in a profile that pairs are compared on directly.
    compared: Array = field(default_factory=lambda: np.zeros(0, np.int64))

    @staticmethod
    def features(columns: Array) -> int:
        return len(columns) + EXTRA

    @property
    def similarities(self) -> int:
        return width(2 + len(self.tells), len(self.compared))

    def describe(self, grams: Grams) -> Described:
        profiles, topics = _describe(*grams, self.rarity, *self._tables, self.mean, self.scale)
        return Described(grams.values, grams.starts, profiles, topics, np.zeros(len(topics), int))

    def compare(self, pool: Described, windows: Array) -> Array:
        return similarities(
            pool.grams,
            pool.starts,
            pool.topics,
            pool.profiles[windows[..., None], self.compared],
            self._weights,
            2 + len(self.tells),
            windows,
            pool.tables[windows[:, 0]],
        )

    @cached_property
    def _tables(self) -> tuple[Array, Array, Array]:
        return index_of(self.columns), index_of(self.words), self.vectors.astype(np.float32)

    @cached_property
    def _weights(self) -> Array:
        """A gram's weights side by side, so that one fetch from memory brings them all."""
        weights = np.zeros((self.tells.shape[1], len(self.rarity), MOST_WEIGHTS), np.uint8)
        for place, kind in enumerate([self.rarity, self.rarity, *self.tells]):
            weights[..., place] = kind
        return weights


@compiled
def _describe(
    grams: Array,
    starts: Array,
    measures: Array,
    rarity: Array,
    columns: Array,
    words: Array,
    vectors: Array,
    mean: Array,
    scale: Array,
) -> tuple[Array, Array]:
    profiles = np.zeros((len(measures), len(mean)), np.float32)
    topics = np.zeros((len(measures), vectors.shape[1]), np.float32)
    for row in range(len(measures)):
        profile, topic = profiles[row], topics[row]
        rarities = unknown = 0
        for gram in grams[starts[row] : starts[row + 1]]:
            view = gram >> VIEW_SHIFT
            if view == CHARACTERS:
                continue
            # A gram without a column counts in the last place, which is overwritten below.
            profile[find(columns, gram)] += 1
            if view == WORD:
                weight = rarity[gram & (len(rarity) - 1)]
                word = find(words, gram)
                rarities, unknown = rarities + weight, unknown + (word < 0)
                if word >= 0:
                    for k in range(len(topic)):
                        topic[k] += np.float32(weight) * vectors[word, k]
        per_word = np.float32(1 / max(measures[row, 0], 1))
        for k in range(len(profile) - EXTRA):
            profile[k] = np.sqrt(profile[k] * per_word)
        for k in range(MEASURES):
            profile[k - EXTRA] = np.log1p(measures[row, k]) / 2
        profile[-2] = rarities * per_word / 64
        profile[-1] = np.sqrt(unknown * per_word)
        for k in range(len(profile)):
            profile[k] = min(max((profile[k] - mean[k]) * scale[k], -_CLIP), _CLIP)
        topic /= np.float32(np.sqrt((topic * topic).sum()) + 1e-6)
    return profiles, topics
