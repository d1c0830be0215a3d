"""Measure how alike each pair of paragraphs in a window is, in every respect."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from scd_ray.arrays import Array
from scd_ray.compiled import compiled
from scd_ray.features.ngrams import Grams
from scd_ray.features.overlap import gram_cosines

# These bring every kind of similarity to about the range of the roots of the grams' cosines.
_TOPIC_SCALE, _CLOSENESS_SCALE = 0.5, 0.6
# And these bring the three expressions of a similarity to about zero mean and unit variance.
_PLAIN_SCALE, _PLAIN_CENTER, _MEAN_SCALE, _BEST_SCALE = map(np.float32, (6, 1.5, 6, 4))


def similarities(
    grams: Grams, weightings: Sequence[Array], topics: Array, measures: Array, windows: Array
) -> Array:
    """Return (pairs, windows, similarities), for (windows, paragraphs) of row numbers.

    The first weighting of the grams gives both cosines in each view, and any other only the second.
    `measures` is (paragraphs, windows, measures). Pairs come in the order of `pairs_in`.
    """
    count, size = windows.shape
    first, second = pairs_in(size)
    cosines = gram_cosines(grams, weightings[0], windows)
    for weights in weightings[1:]:
        cosines = np.concatenate([cosines, gram_cosines(grams, weights, windows)[..., 1:]], axis=-1)
    kinds = [
        np.sqrt(cosines).reshape(len(first), count, -1),
        _TOPIC_SCALE * _topic_cosines(topics[windows])[first, second],
        _CLOSENESS_SCALE / (1 + np.abs(measures[first] - measures[second])),
    ]
    plain = np.concatenate(kinds, axis=-1)

    means, bests = np.zeros((2, size, *plain.shape[1:]), np.float32)
    out = np.empty((len(first), count, 3, plain.shape[2]), np.float32)
    _summarize_paragraphs(
        plain.reshape(len(first), -1),
        first,
        second,
        means.reshape(size, -1),
        bests.reshape(size, -1),
    )
    _set_in_context(plain, first, second, means / (size - 1), bests, out)
    return out.reshape(len(first), count, -1)


@cache
def pairs_in(size: int) -> tuple[Array, Array]:
    """Return the first and the second paragraph of each pair in a window of this size."""
    first, second = np.triu_indices(size, 1)
    return first, second


def _topic_cosines(topics: Array) -> Array:
    """Compare (windows, paragraphs, dimensions) as they are, and again less each window's mean.

    The result is (paragraphs, paragraphs, windows, 2).
    """
    both = np.stack([topics, topics - topics.mean(axis=1, keepdims=True)], axis=1)
    products = both @ both.swapaxes(2, 3)
    squares = np.diagonal(products, axis1=2, axis2=3)
    cosines = products / np.sqrt(squares[..., None] * squares[..., None, :] + 1e-6)
    return np.asarray(cosines.transpose(2, 3, 0, 1))


@compiled
def _summarize_paragraphs(
    plain: Array, first: Array, second: Array, sums: Array, bests: Array
) -> None:
    """Add up each paragraph's similarities to the others, and find its highest."""
    for pair in range(len(plain)):
        for paragraph in (first[pair], second[pair]):
            for k in range(plain.shape[1]):
                own, best = plain[pair, k], bests[paragraph, k]
                sums[paragraph, k] += own
                bests[paragraph, k] = own if own > best else best


@compiled
def _set_in_context(
    plain: Array, first: Array, second: Array, means: Array, bests: Array, out: Array
) -> None:
    """Express each similarity three ways.

    These are: as it is, relative to the two paragraphs' mean similarity, and relative to their
    highest.
    """
    pairs, count, channels = plain.shape
    for pair in range(pairs):
        i, j = first[pair], second[pair]
        for window in range(count):
            for k in range(channels):
                own = plain[pair, window, k]
                from_mean = own + own - means[i, window, k] - means[j, window, k]
                from_best = own + own - bests[i, window, k] - bests[j, window, k]
                out[pair, window, 0, k] = _PLAIN_SCALE * own - _PLAIN_CENTER
                out[pair, window, 1, k] = _MEAN_SCALE * from_mean
                out[pair, window, 2, k] = _BEST_SCALE * from_best
