"""Measure the evidence in blocks of many paragraphs, which a window is too short to gather."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from scd_ray.arrays import Array

CHUNK = 1000  # characters of narration
FEWEST_CHUNKS = 4
_BLOCK_SIZES = (6, 12, 24)  # in chunks: from a few paragraphs to a chapter
_MOST_BLOCKS = 200  # of one size; a longer document's are sampled evenly
# Two authors set about half the pairs of blocks apart, which a high quantile shows. Many authors
# set nearly all apart, which a low one shows. One writer seldom does that, so it counts for more.
_QUANTILES, _WEIGHTS = (0.85, 0.35), (1, 1.8)
# Added to two blocks' squared lengths, so that blocks near the mean do not seem far apart.
_SMOOTHING = 0.2


class Chunks(NamedTuple):
    """A text in pieces of about equal length, cut between paragraphs."""

    vectors: Array  # (chunks, dimensions): mean author vectors
    starts: Array  # (chunks,): each one's first paragraph


def chunks_of(vectors: Array, weights: Array, size: float = CHUNK) -> Chunks:
    """Average the paragraphs' author vectors over chunks of about `size` characters."""
    ends = np.cumsum(weights, dtype=np.float64)
    count = max(1, int(ends[-1] / size))
    numbers = ((ends - weights / 2) / ends[-1] * count).astype(np.int64)
    starts = np.flatnonzero(np.diff(numbers, prepend=-1))
    sums = np.add.reduceat(vectors * weights[:, None], starts)
    return Chunks(sums / np.add.reduceat(weights, starts)[:, None], starts)


def distances(blocks: Sequence[Array]) -> Array:
    """Return the (blocks, blocks) cosine distances of blocks of at least two chunks' vectors.

    Every product is taken between a block's odd chunks and its even ones, whose noise is
    independent. So short blocks are not further apart by chance than long ones.
    """
    odd = np.array([block[::2].mean(axis=0) for block in blocks])
    even = np.array([block[1::2].mean(axis=0) for block in blocks])
    products = odd @ even.T
    squares = np.maximum(np.diagonal(products), 0)
    both = squares[:, None] + squares
    return np.asarray((both - products - products.T) / (both + _SMOOTHING))


def block_score(chunks: Array) -> float:
    """Measure how far apart the blocks of a text are, at each size of block."""
    if len(chunks) < FEWEST_CHUNKS:
        return -np.inf
    scores = []
    for size in {min(size, len(chunks) // 2) for size in _BLOCK_SIZES}:
        count = min(2 * len(chunks) // size, _MOST_BLOCKS)
        starts = np.linspace(0, len(chunks) - size, count).astype(np.int64)
        apart = distances([chunks[start : start + size] for start in starts])
        scores.append(np.quantile(apart[starts[:, None] + size <= starts], _QUANTILES))
    return float((np.mean(scores, axis=0) * _WEIGHTS).max())
