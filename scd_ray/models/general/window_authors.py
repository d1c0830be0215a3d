"""Decide who wrote what in one window, given that it has several authors."""

from typing import NamedTuple

import numpy as np

from scd_ray.arrays import Array
from scd_ray.compiled import compiled, inner

_SUREST = 0.99
_FAINTEST_CHANGE = 0.15  # a boundary less likely than this is a change only if it is the likeliest
# A third or later author is named only where the odds of every earlier one are below this logit.
_NEW_AUTHOR = -1.0


class Attribution(NamedTuple):
    authors: Array  # (paragraphs,), from 0
    changes: Array  # (paragraphs - 1,): the probability of each, given several authors


def attribute_window(scores: Array, logits: Array, weights: Array) -> Attribution:
    """Mix the networks' answers by their weights, then place changes at the likeliest boundaries.

    So no boundary without a change is likelier than one with. `scores` and `weights` are
    (networks,), and `logits` is (networks, paragraphs, paragraphs).
    """
    same, changes = _given_several_authors(scores, logits, weights)
    return Attribution(_best_authors(same, changes), changes)


@compiled
def _given_several_authors(scores: Array, logits: Array, weights: Array) -> tuple[Array, Array]:
    """Give each pair's logit of one author, and each boundary's probability of a change."""
    size = logits.shape[1]
    same, changes = np.zeros((size, size)), np.zeros(size - 1)
    no_change = 1.0
    for later in range(1, size):
        for earlier in range(later):
            differ = 1e-4
            for k in range(len(scores)):
                given_several = (1 + np.exp(-scores[k])) / (1 + np.exp(logits[k, earlier, later]))
                differ += weights[k] * min(given_several, _SUREST)
            same[earlier, later] = np.log((1 - differ) / differ)
            changes[later - 1] = differ  # the last is its neighbour's
        no_change *= 1 - changes[later - 1]
    for boundary in range(size - 1):
        changes[boundary] /= 1 - no_change  # since there is at least one
    return same, changes


@compiled
def _best_authors(same: Array, changes: Array) -> Array:
    size = len(same)
    # Try the likeliest boundary alone, then the two likeliest, and so on.
    is_change = np.zeros(size - 1, np.bool_)
    best, best_fit = np.zeros(size, np.int64), -np.inf
    for count in range(size - 1):
        likeliest = -1
        for boundary in range(size - 1):
            if not is_change[boundary] and (
                likeliest < 0 or changes[boundary] > changes[likeliest]
            ):
                likeliest = boundary
        if count and changes[likeliest] < _FAINTEST_CHANGE:
            break
        is_change[likeliest] = True
        authors = _label_runs(is_change, same)
        fit = _fit(authors, same)
        if fit > best_fit:
            best, best_fit = authors, fit
    return best


@inner
def _label_runs(is_change: Array, same: Array) -> Array:
    """Give each run the earlier author whom it fits best, other than the one just before it."""
    size = len(same)
    authors = np.zeros(size, np.int64)
    start, named = 0, 1
    for end in range(1, size + 1):
        if end < size and not is_change[end - 1]:
            continue
        if start:
            chosen, best = named, _NEW_AUTHOR
            for author in range(named):
                total, pairs = 0.0, 0
                for earlier in range(start):
                    for later in range(start, end):
                        if authors[earlier] == author:
                            total, pairs = total + same[earlier, later], pairs + 1
                if author != authors[start - 1] and total / pairs > best:
                    chosen, best = author, total / pairs
            named += chosen == named
            for later in range(start, end):
                authors[later] = chosen
        start = end
    return authors


@inner
def _fit(authors: Array, same: Array) -> float:
    """Add the logits of the pairs that share an author, weighted as in training."""
    size, total = len(same), 0.0
    for later in range(1, size):
        for earlier in range(later):
            if authors[earlier] == authors[later]:
                total += same[earlier, later] * (2 / size + (later - earlier == 1))
    return total
