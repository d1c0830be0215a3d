"""A paragraph's style as short vectors, which are linear maps of its grams."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from scd_ray.arrays import Array, pack, unpack
from scd_ray.compiled import compiled
from scd_ray.features.lookup import find, index_of
from scd_ray.features.ngrams import CHARACTERS, VIEW_SHIFT, VIEWS, Grams

TEXT_DIRECTIONS = 32  # in which texts differ most, against how one text's paragraphs differ
AUTHOR_DIRECTIONS = 224  # in which authors differ most, against how one author's works differ
REGISTERS = 2  # from people's prose to chat models', and from unedited prose to proofread
BUCKETS = 1 << 20
_AUTHOR_DIRECTIONS_IN_PROFILE = 32
_UNHEARD_OF = 163  # an idf, of a gram in about one paragraph of 40,000
_DIALOGUE_SHARE = 0.3  # of a paragraph's characters, within quotation marks
_DIALOGUE_WEIGHT = 0.02


class SparseRows(NamedTuple):
    """A matrix with a row for each paragraph, laid out as SciPy's CSR format."""

    values: Array
    columns: Array
    starts: Array


class Styles(NamedTuple):
    # (paragraphs, features): the measures, the text directions, and the first author directions
    profiles: Array
    registers: Array  # (paragraphs, REGISTERS)
    rarities: Array  # (paragraphs, 2 * VIEWS): in each view, the mean idf and the share unheard of
    author_vectors: Array  # (paragraphs, AUTHOR_DIRECTIONS)
    lengths: Array  # (paragraphs,): in characters
    # (paragraphs,): the same, but near 0 for dialogue, which is in a character's voice
    weights: Array


@dataclass(frozen=True)
class StyleSpace:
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
        rates = gram_rates(grams, self._index, self.ceilings)
        directions = _product(*rates, self.projection) - self.center
        lengths = grams.measures[:, 1]
        return Styles(
            np.hstack([measures, profile_directions(directions) * self.profile_scale]),
            self.registers(gram_sets(grams)),
            np.clip((gram_rarities(grams, idf) - self.rarity_mean) * self.rarity_scale, -4, 4),
            directions[:, TEXT_DIRECTIONS:],
            lengths,
            narration_weights(paragraphs),
        )

    def registers(self, sets: SparseRows) -> Array:
        weighted = _product(*sets, self.register_weights)
        return np.asarray(weighted * self.register_scale + self.register_offset)

    @cached_property
    def _index(self) -> Array:
        return index_of(self.columns)


def profile_directions(directions: Array) -> Array:
    return directions[:, : TEXT_DIRECTIONS + _AUTHOR_DIRECTIONS_IN_PROFILE]


def narration_weights(paragraphs: Sequence[str]) -> Array:
    weights = [len(text) * (_DIALOGUE_WEIGHT if _is_dialogue(text) else 1) for text in paragraphs]
    return np.array(weights, np.float32) + 1


def gram_rates(grams: Grams, index: Array, ceilings: Array) -> SparseRows:
    """Give the square root of each indexed gram's count per word, up to its ceiling."""
    return SparseRows(*_rates(grams.values, grams.starts, grams.measures, index, ceilings))


def gram_sets(grams: Grams) -> SparseRows:
    """Give each paragraph's distinct buckets, as a row of unit length."""
    return SparseRows(*_sets(grams.values, grams.starts))


def gram_rarities(grams: Grams, idf: Array) -> Array:
    """Measure how unusual each view's grams are: misspellings and odd phrasing raise these."""
    return _rarities(grams.values, grams.starts, idf)


def _is_dialogue(text: str) -> bool:
    return text.startswith(("'", '"')) or (
        '"' in text and sum(map(len, text.split('"')[1::2])) > _DIALOGUE_SHARE * len(text)
    )


@compiled
def _rates(
    grams: Array, starts: Array, measures: Array, index: Array, ceilings: Array
) -> tuple[Array, Array, Array]:
    room = min(len(grams), len(measures) * len(ceilings)) + 1
    values, columns = np.empty(room, np.float32), np.empty(room, np.uint32)
    ends, end = np.zeros(len(starts), np.int64), 0
    counts = np.zeros(len(ceilings) + 1, np.float32)  # the last is for grams without a column
    for row in range(len(measures)):
        for gram in grams[starts[row] : starts[row + 1]]:
            if gram >> VIEW_SHIFT != CHARACTERS:
                counts[find(index, gram)] += 1
        per_word = np.float32(1 / max(measures[row, 0], 1))
        for column in range(len(ceilings)):
            # Without a branch: a gram that is absent is overwritten by the next.
            values[end], columns[end] = counts[column], column
            end += counts[column] > 0
            counts[column] = 0
        for at in range(ends[row], end):
            values[at] = min(np.sqrt(values[at] * per_word), ceilings[columns[at]])
        ends[row + 1] = end
    return values[:end], columns[:end], ends


@compiled
def _sets(grams: Array, starts: Array) -> tuple[Array, Array, Array]:
    values, columns = np.empty(len(grams), np.float32), np.empty(len(grams), np.uint32)
    ends, end = np.zeros(len(starts), np.int64), 0
    seen = np.zeros(BUCKETS, np.bool_)
    for row in range(len(starts) - 1):
        for gram in grams[starts[row] : starts[row + 1]]:
            columns[end] = bucket = gram & (BUCKETS - 1)
            end += not seen[bucket]
            seen[bucket] = True
        value = 1 / np.sqrt(end - ends[row])
        for at in range(ends[row], end):
            values[at], seen[columns[at]] = value, False
        ends[row + 1] = end
    return values[:end], columns[:end], ends


@compiled
def _rarities(grams: Array, starts: Array, idf: Array) -> Array:
    rarities = np.zeros((len(starts) - 1, 2 * VIEWS), np.float32)
    totals = np.zeros((VIEWS, 3), np.int64)  # of grams, of their idf, and of those unheard of
    for row in range(len(rarities)):
        for gram in grams[starts[row] : starts[row + 1]]:
            view, own = gram >> VIEW_SHIFT, idf[gram & (len(idf) - 1)]
            totals[view, 0] += 1
            totals[view, 1] += own
            totals[view, 2] += own >= _UNHEARD_OF
        for view in range(VIEWS):
            count = max(totals[view, 0], 1)
            rarities[row, view] = totals[view, 1] / count
            rarities[row, VIEWS + view] = np.sqrt(totals[view, 2] / count)
            totals[view, 0] = totals[view, 1] = totals[view, 2] = 0
    return rarities


@compiled
def _product(values: Array, columns: Array, starts: Array, matrix: Array) -> Array:
    """Multiply sparse rows by a matrix. Unlike with BLAS, no row's bits depend on the others."""
    product = np.zeros((len(starts) - 1, matrix.shape[1]), np.float32)
    for row in range(len(product)):
        total = product[row]
        for at in range(starts[row], starts[row + 1]):
            value, weights = values[at], matrix[columns[at]]
            for k in range(len(total)):
                total[k] += value * np.float32(weights[k])
    return product
