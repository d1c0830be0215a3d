"""From the network's scores for one window to one consistent list of authors."""

import numpy as np

from scd_ray.arrays import Array
from scd_ray.compiled import compiled, inner

_BEAM = 12  # partitions kept for each number of authors
_DECISIVE = 1e4  # outweighs all the other pairs of a paragraph


@compiled
def decode(logits: Array, counts: Array, change_threshold: float, label_weights: Array) -> Array:
    """(windows, paragraphs) of authors from 0, for windows taken to have several authors.

    `logits` is (windows, paragraphs, paragraphs), for the same author, and `counts` is
    (windows, counts), the probabilities of one author, two, and so on. Where the labels weigh
    nothing, each change is settled by its own two paragraphs, and only who returns is searched.
    """
    authors = np.empty(logits.shape[:2], np.int64)
    for window in range(len(logits)):
        searched = (
            logits[window] if label_weights.any() else _pinned(logits[window], change_threshold)
        )
        partitions, sizes, scores = _search(searched)
        probabilities = _probabilities(sizes, scores, counts[window])
        best = _most_useful(
            partitions, probabilities, logits[window], change_threshold, label_weights
        )
        authors[window] = partitions[best]
    return authors


@inner
def _pinned(logits: Array, change_threshold: float) -> Array:
    pinned = logits.copy()
    for paragraph in range(1, len(logits)):
        margin = logits[paragraph - 1, paragraph] - np.log(1 / change_threshold - 1)
        pinned[paragraph - 1, paragraph] = _DECISIVE * (np.sign(margin) + margin)
    return pinned


@inner
def _search(logits: Array) -> tuple[Array, Array, Array]:
    """Likely partitions, their numbers of authors and their scores, best first."""
    length = len(logits)
    # The pairs of a long window repeat one another's evidence.
    temper = 1.5 / (length / 2) ** 0.7
    partitions, sizes, scores = np.zeros((1, length), np.int8), np.ones(1, np.int64), np.zeros(1)
    for paragraph in range(1, length):
        options = sizes.sum() + len(sizes)
        parents, labels = np.empty(options, np.int64), np.empty(options, np.int64)
        totals, at = np.empty(options), 0
        for parent in range(len(sizes)):
            for label in range(sizes[parent] + 1):
                parents[at + label], labels[at + label] = parent, label
                totals[at + label] = scores[parent]
            for earlier in range(paragraph):
                totals[at + partitions[parent, earlier]] += temper * logits[earlier, paragraph]
            at += sizes[parent] + 1
        grown = np.maximum(sizes[parents], labels + 1)
        kept = _best_of_each_size(totals, grown, length)
        partitions, sizes, scores = partitions[parents[kept]], grown[kept], totals[kept]
        for row, option in enumerate(kept):
            partitions[row, paragraph] = labels[option]
    return partitions, sizes, scores


@inner
def _best_of_each_size(scores: Array, sizes: Array, length: int) -> Array:
    taken, kept, count = np.zeros(length + 1, np.int64), np.empty(len(scores), np.int64), 0
    order = np.argsort(-scores)
    for option in order:
        size = sizes[option]
        if taken[size] < _BEAM and size <= max(4, sizes[order[0]] + 1):
            taken[size] += 1
            kept[count] = option
            count += 1
    return kept[:count]


@inner
def _probabilities(sizes: Array, scores: Array, counts: Array) -> Array:
    """Each partition's probability: the count head shares it out, the pairs divide each share."""
    probabilities = np.zeros(len(sizes))
    for size in range(2, len(counts) + 1):
        members = np.flatnonzero(np.minimum(sizes, len(counts)) == size)
        if len(members):
            weights = np.exp(scores[members] - scores[members[0]])
            probabilities[members] = (counts[size - 1] + 1e-12) * weights / weights.sum()
    probabilities /= probabilities.sum()
    return probabilities


@inner
def _most_useful(
    partitions: Array,
    probabilities: Array,
    logits: Array,
    change_threshold: float,
    label_weights: Array,
) -> int:
    """The partition that expects the most right labels and changes."""
    length = len(logits)
    marginals = np.zeros((length, length))
    for row, partition in enumerate(partitions):
        for paragraph, label in enumerate(partition):
            weight = label_weights[min(label, len(label_weights) - 1)]
            marginals[paragraph, label] += probabilities[row] * weight
    rewards = np.zeros(length)
    for paragraph in range(1, length):
        rewards[paragraph] = 3 * (
            1 / (1 + np.exp(logits[paragraph - 1, paragraph])) - change_threshold
        )
    best, best_gain = 0, -np.inf
    for row, partition in enumerate(partitions):
        gain = 0.0
        for paragraph in range(1, length):
            gain += marginals[paragraph, partition[paragraph]]
            gain += rewards[paragraph] * (partition[paragraph] != partition[paragraph - 1])
        if probabilities[row] > 0 and gain > best_gain:
            best, best_gain = row, gain
    return best
