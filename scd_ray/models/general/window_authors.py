"""Decide who wrote what in one window, given that it has several authors."""

from typing import NamedTuple

import numpy as np

from scd_ray.arrays import Array
from scd_ray.compiled import compiled, inlined

_SUREST, _LEAST_SURE = 0.99, 1e-4  # that two paragraphs have different authors
_FAINTEST_CHANGE = 0.15  # a boundary less likely than this is a change only if it is the likeliest
# A third or later author is named only where the odds of every earlier one are below this logit.
_NEW_AUTHOR = -1.0


class Attribution(NamedTuple):
    """Who wrote each paragraph of a text that is taken to have several authors."""

    authors: Array  # (paragraphs,), from 0
    changes: Array  # (paragraphs - 1,): the probability of each, given several authors


def attribute_windows(scores: Array, logits: Array, shares: Array) -> list[Attribution]:
    """Mix the networks' answers by their shares, then place changes at the likeliest boundaries.

    So no boundary without a change is likelier than one with. `scores` and `shares` are
    (windows, networks), and `logits` is (windows, networks, paragraphs, paragraphs).
    """
    with np.errstate(over="ignore"):
        given_several = (1 + np.exp(-scores))[..., None, None] / (1 + np.exp(logits))
    weighted = shares[..., None, None] * np.minimum(given_several, _SUREST)
    differ = weighted.sum(axis=1) + _LEAST_SURE
    changes = np.diagonal(differ, 1, 1, 2)
    changes = changes / (1 - (1 - changes).prod(axis=1, keepdims=True))  # there is at least one

    windows, size = len(differ), differ.shape[1]
    ranks = np.argsort(np.argsort(-changes, kind="stable"))
    most_changes = np.maximum((changes >= _FAINTEST_CHANGE).sum(axis=1), 1)
    # The first candidate changes at the likeliest boundary, the next at the two likeliest...
    candidates = np.zeros((windows, size - 1, size), np.int64)
    fits = np.full((windows, size - 1), -np.inf)
    _label_candidates(np.log((1 - differ) / differ), ranks, most_changes, candidates, fits)
    return list(map(Attribution, candidates[np.arange(windows), fits.argmax(axis=1)], changes))


@compiled
def _label_candidates(
    same: Array, ranks: Array, most_changes: Array, candidates: Array, fits: Array
) -> None:
    """Give each candidate its authors, and measure how well they fit the same-author logits."""
    for window in range(len(same)):
        for last_rank in range(most_changes[window]):
            authors = candidates[window, last_rank]
            start, named = 0, 0
            for end in range(1, len(authors) + 1):
                if end == len(authors) or ranks[window, end - 1] <= last_rank:
                    author = _author_of_run(same[window], authors, start, end, named)
                    for paragraph in range(start, end):
                        authors[paragraph] = author
                    named += author == named
                    start = end
            fits[window, last_rank] = _fit(authors, same[window])


@inlined
def _author_of_run(same: Array, authors: Array, start: int, end: int, named: int) -> int:
    """Choose the earlier author whom a run fits best, other than the last, or else a new one."""
    chosen, best = named, _NEW_AUTHOR
    for author in range(named):
        total, pairs = 0.0, 0
        for earlier in range(start):
            if authors[earlier] == author:
                for later in range(start, end):
                    total += same[earlier, later]
                    pairs += 1
        if author != authors[start - 1] and total / pairs > best:
            chosen, best = author, total / pairs
    return chosen


@inlined
def _fit(authors: Array, same: Array) -> float:
    """Add the logits of the pairs that share an author, weighted as in training."""
    size, total = len(same), 0.0
    for later in range(1, size):
        for earlier in range(later):
            if authors[earlier] == authors[later]:
                total += same[earlier, later] * (2 / size + (later - earlier == 1))
    return total
