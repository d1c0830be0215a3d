"""Sparse matrices with a row for each paragraph: counting grams into them, and multiplying them."""

from typing import NamedTuple

import numpy as np

from scd_ray.arrays import Array
from scd_ray.compiled import compiled
from scd_ray.features.lookup import find
from scd_ray.features.ngrams import WORD_COUNT, Grams


class SparseRows(NamedTuple):
    """A matrix with a row for each paragraph, laid out as SciPy's CSR format."""

    values: Array
    columns: Array
    starts: Array

    def times(self, matrix: Array) -> Array:
        """Multiply by a dense matrix. Unlike with BLAS, no row's bits depend on the other rows."""
        product = np.zeros((len(self.starts) - 1, matrix.shape[1]), np.float32)
        _multiply(*self, matrix, product)
        return product

    def write_into(self, matrix: Array) -> None:
        """Set the entries of a dense matrix that these rows have values for."""
        _scatter(*self, matrix)


def gram_rates(grams: Grams, index: Array, ceilings: Array) -> SparseRows:
    """Return the square root of each indexed gram's count per word, up to its ceiling.

    Grams of the CHARACTERS view are passed over, so the index must not hold any.
    """
    room = min(len(grams.values), len(grams.measures) * (len(ceilings) + 1)) + 1
    rates = SparseRows(
        np.empty(room, np.float32), np.empty(room, np.uint32), np.zeros_like(grams.starts)
    )
    per_word = 1 / np.maximum(grams.measures[:, WORD_COUNT], 1)
    counts = np.zeros(len(ceilings) + 1, np.int32)
    _count(
        grams.values, grams.character_ends, grams.starts, per_word, index, ceilings, counts, *rates
    )
    end = rates.starts[-1]
    return SparseRows(rates.values[:end], rates.columns[:end], rates.starts)


@compiled
def _count(
    grams: Array,
    character_ends: Array,
    gram_starts: Array,
    per_word: Array,
    index: Array,
    ceilings: Array,
    counts: Array,
    values: Array,
    columns: Array,
    starts: Array,
) -> None:
    """Fill the fields of `SparseRows`. `counts[0]` is for the grams that have no column."""
    end = 0
    for row in range(len(per_word)):
        counts[0] = 1  # so that they are never taken for a new column
        for at in range(character_ends[row], gram_starts[row + 1]):
            column = find(index, grams[at])
            # Without a branch: a column that was met before is overwritten by the next.
            columns[end] = column
            end += counts[column + 1] == 0
            counts[column + 1] += 1
        for at in range(starts[row], end):
            column = columns[at]
            rate = np.sqrt(np.float32(counts[column + 1]) * per_word[row])
            values[at] = rate if rate < ceilings[column] else ceilings[column]
            counts[column + 1] = 0
        starts[row + 1] = end


@compiled
def _scatter(values: Array, columns: Array, starts: Array, matrix: Array) -> None:
    for row in range(len(matrix)):
        for at in range(starts[row], starts[row + 1]):
            matrix[row, columns[at]] = values[at]


@compiled
def _multiply(values: Array, columns: Array, starts: Array, matrix: Array, product: Array) -> None:
    for row in range(len(product)):
        total, last = product[row], starts[row + 1] - 1
        # Two entries at a time, which halves the writes to the total.
        for at in range(starts[row], last + 1, 2):
            one, other = matrix[columns[at]], matrix[columns[min(at + 1, last)]]
            value, other_value = values[at], values[at + 1] if at < last else np.float32(0)
            for k in range(len(total)):
                total[k] += value * one[k] + other_value * other[k]
