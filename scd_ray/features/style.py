"""Describe a paragraph's style by short vectors, which are linear maps of its grams."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from scd_ray.arrays import Array, pack, unpack
from scd_ray.compiled import compiled
from scd_ray.features.lookup import index_of
from scd_ray.features.ngrams import CHARACTER_COUNT, VIEW_SHIFT, VIEWS, Grams
from scd_ray.features.rates import gram_rates

TEXT_DIRECTIONS = 32  # in which texts differ most, against how one text's paragraphs differ
AUTHOR_DIRECTIONS = 224  # in which authors differ most, against how one author's works differ
REGISTERS = 2  # from people's prose to chat models', and from unedited prose to proofread
BUCKETS = 1 << 20
_AUTHOR_DIRECTIONS_IN_PROFILE = 32
_VERY_RARE = 163  # an idf, of a gram in about one paragraph of 40,000
_MOST_DEVIATIONS = 4  # from the mean, at which a rarity is clipped
_DIALOGUE_SHARE = 0.3  # of a paragraph's characters, within quotation marks
_DIALOGUE_WEIGHT = 0.02


class Styles(NamedTuple):
    """What a `StyleSpace` says of some paragraphs."""

    # (paragraphs, features): the measures, the text directions, and the first author directions
    profiles: Array
    registers: Array  # (paragraphs, REGISTERS)
    rarities: Array  # (paragraphs, 2 * VIEWS): in each view, the mean idf and the share very rare
    author_vectors: Array  # (paragraphs, AUTHOR_DIRECTIONS)
    lengths: Array  # (paragraphs,): in characters
    # (paragraphs,): the same, but near 0 for dialogue, which is in a character's voice
    weights: Array


@dataclass(frozen=True)
class StyleSpace:
    """The learnt maps from a paragraph's grams to its style."""

    columns: Array  # (columns,): grams that are common in most genres
    ceilings: Array  # (columns,): a higher rate comes from the subject, and is clipped
    projection: Array  # (columns, TEXT_DIRECTIONS + AUTHOR_DIRECTIONS)
    center: Array  # (TEXT_DIRECTIONS + AUTHOR_DIRECTIONS,): the mean projection
    profile_scale: Array  # gives the directions in a profile unit variance
    rarity_mean: Array  # (2 * VIEWS,)
    rarity_scale: Array  # (2 * VIEWS,)
    register_weights: Array  # (BUCKETS, REGISTERS) of small integers, by a gram's low bits
    register_scale: Array  # (REGISTERS,)
    register_offset: Array  # (REGISTERS,)

    @classmethod
    def from_bytes(cls, data: bytes) -> "StyleSpace":
        return cls(**unpack(data))

    def to_bytes(self) -> bytes:
        return pack(asdict(self))

    def describe(
        self, paragraphs: Sequence[str], grams: Grams, measures: Array, idf: Array
    ) -> Styles:
        """Compute the paragraphs' styles, given their grams and standardised measures."""
        rates = gram_rates(grams, self._index, self.ceilings)
        directions = rates.times(self.projection)
        directions -= self.center
        rarities = (gram_rarities(grams, idf) - self.rarity_mean) * self.rarity_scale
        return Styles(
            profiles=np.hstack([measures, profile_directions(directions) * self.profile_scale]),
            registers=self.registers(grams),
            rarities=np.clip(rarities, -_MOST_DEVIATIONS, _MOST_DEVIATIONS),
            author_vectors=directions[:, TEXT_DIRECTIONS:],
            lengths=grams.measures[:, CHARACTER_COUNT],
            weights=narration_weights(paragraphs),
        )

    def registers(self, grams: Grams) -> Array:
        """Place each paragraph on the axes of register, by the set of buckets that it fills."""
        sums = np.zeros((len(grams.measures), REGISTERS), np.float32)
        scratch = np.zeros(BUCKETS // 64, np.int64), np.empty(BUCKETS + 1, np.uint32)
        _add_register_weights(grams.values, grams.starts, self.register_weights, *scratch, sums)
        return np.asarray(sums * self.register_scale + self.register_offset)

    @cached_property
    def _index(self) -> Array:
        return index_of(self.columns)


def profile_directions(directions: Array) -> Array:
    """Keep the directions that a profile holds."""
    return directions[:, : TEXT_DIRECTIONS + _AUTHOR_DIRECTIONS_IN_PROFILE]


def narration_weights(paragraphs: Sequence[str]) -> Array:
    """Weigh each paragraph by its characters, and dialogue by next to nothing."""
    weights = [len(text) * (_DIALOGUE_WEIGHT if _is_dialogue(text) else 1) for text in paragraphs]
    return np.array(weights, np.float32) + 1


def gram_rarities(grams: Grams, idf: Array) -> Array:
    """Measure how unusual each view's grams are: misspellings and odd phrasing raise these."""
    totals = np.zeros((len(grams.measures), VIEWS, 3), np.int64)
    _add_idf(grams.values, grams.starts, idf, totals)
    counts, idf_sums, very_rare = totals.transpose(2, 0, 1)
    counts = np.maximum(counts, 1)
    return np.hstack([idf_sums / counts, np.sqrt(very_rare / counts)], dtype=np.float32)


def _is_dialogue(text: str) -> bool:
    return text.startswith(("'", '"')) or (
        '"' in text and sum(map(len, text.split('"')[1::2])) > _DIALOGUE_SHARE * len(text)
    )


@compiled
def _add_register_weights(
    grams: Array, starts: Array, weights: Array, is_filled: Array, buckets: Array, sums: Array
) -> None:
    """Multiply each paragraph's set of buckets, as a vector of unit length, by the weights.

    `is_filled` has a bit for each bucket, and `buckets` lists those that are set.
    """
    for row in range(len(sums)):
        own, size = grams[starts[row] : starts[row + 1]], 0
        for at in range(len(own)):
            buckets[size] = bucket = own[at] & (BUCKETS - 1)
            bits = is_filled[bucket >> 6]
            size += ~bits >> (bucket & 63) & 1  # a repeat is overwritten by the next gram
            is_filled[bucket >> 6] = bits | 1 << (bucket & 63)
        chat = proofread = 0
        for at in range(size):
            chat += weights[buckets[at], 0]
            proofread += weights[buckets[at], 1]
            is_filled[buckets[at] >> 6] = 0
        sums[row, 0] = chat / np.sqrt(size)
        sums[row, 1] = proofread / np.sqrt(size)


@compiled
def _add_idf(grams: Array, starts: Array, idf: Array, totals: Array) -> None:
    """Count each view's grams, add up their idf, and count the very rare ones."""
    for row in range(len(totals)):
        own = grams[starts[row] : starts[row + 1]]
        for at in range(len(own)):
            view, rarity = own[at] >> VIEW_SHIFT, idf[own[at] & (len(idf) - 1)]
            totals[row, view, 0] += 1
            totals[row, view, 1] += rarity
            totals[row, view, 2] += rarity >= _VERY_RARE
