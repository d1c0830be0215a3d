"""What a model knows of its corpus: how rare each gram is, the common ones, and word vectors."""

from dataclasses import dataclass, field, fields
from functools import cached_property

import numpy as np

from scd_ray.arrays import Array, pack, unpack
from scd_ray.compiled import compiled
from scd_ray.features.lookup import find, index_of
from scd_ray.features.ngrams import CHARACTERS, MEASURES, VIEW_SHIFT, WORD, Grams
from scd_ray.features.pairs import MOST_WEIGHTS

# A profile ends with the measures, the words' mean idf, and the share of unknown words.
PROFILE_MEASURES = MEASURES + 2
_CLIP = 5


@dataclass(frozen=True)
class Vocabulary:
    idf: Array  # (buckets,): inverse paragraph frequency, by a gram's low bits
    columns: Array  # (columns,): the grams whose rates make a profile
    words: Array  # (words,): the grams that have a vector
    vectors: Array  # (words, dimensions)
    mean: Array  # (columns + PROFILE_MEASURES,)
    scale: Array  # (columns + PROFILE_MEASURES,)
    # (kinds, tables, buckets): how strongly sharing a gram tells of one author. Only in training
    # is there more than one table.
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
        return pack(arrays | {"tells": self.tells[:, :1]})

    def profiles_and_topics(self, grams: Grams) -> tuple[Array, Array]:
        """Give each paragraph's standardised rates and measures, and its mean word vector."""
        return _profiles_and_topics(*grams, self.idf, *self._tables, self.mean, self.scale)

    @cached_property
    def gram_weights(self) -> Array:
        """A gram's weights side by side, so that one fetch from memory brings them all."""
        weights = np.zeros((self.tells.shape[1], len(self.idf), MOST_WEIGHTS), np.uint8)
        idf = self.pair_idf if len(self.pair_idf) else self.idf
        for place, kind in enumerate([idf, idf, *self.tells]):
            weights[..., place] = kind
        return weights

    @cached_property
    def _tables(self) -> tuple[Array, Array, Array]:
        return index_of(self.columns), index_of(self.words), self.vectors.astype(np.float32)


@compiled
def _profiles_and_topics(
    grams: Array,
    starts: Array,
    measures: Array,
    idf: Array,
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
        idf_sum = unknown = 0
        for gram in grams[starts[row] : starts[row + 1]]:
            view = gram >> VIEW_SHIFT
            if view == CHARACTERS:
                continue
            # A gram without a column counts in the last place, which is overwritten below.
            profile[find(columns, gram)] += 1
            if view == WORD:
                weight = idf[gram & (len(idf) - 1)]
                word = find(words, gram)
                idf_sum, unknown = idf_sum + weight, unknown + (word < 0)
                if word >= 0:
                    for k in range(len(topic)):
                        topic[k] += np.float32(weight) * vectors[word, k]
        per_word = np.float32(1 / max(measures[row, 0], 1))
        for k in range(len(profile) - PROFILE_MEASURES):
            profile[k] = np.sqrt(profile[k] * per_word)
        for k in range(MEASURES):
            profile[k - PROFILE_MEASURES] = np.log1p(measures[row, k]) / 2
        profile[-2] = idf_sum * per_word / 64
        profile[-1] = np.sqrt(unknown * per_word)
        for k in range(len(profile)):
            profile[k] = min(max((profile[k] - mean[k]) * scale[k], -_CLIP), _CLIP)
        topic /= np.float32(np.sqrt((topic * topic).sum()) + 1e-6)
    return profiles, topics
