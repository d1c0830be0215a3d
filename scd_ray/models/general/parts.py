"""Divide a long document by author: find change points, then cluster the parts between them."""

from itertools import pairwise

import numpy as np
from ruptures import KernelCPD
from scipy.cluster.hierarchy import cut_tree, fcluster, linkage
from scipy.spatial.distance import squareform
from scipy.special import softmax

from scd_ray.arrays import Array
from scd_ray.models.general.blocks import CHUNK, chunks_of, distances
from scd_ray.models.general.window_authors import Attribution

_MOST_CHUNKS = 1500  # the search is quadratic, so a very long text gets larger chunks
_SHORTEST_PART = 2  # in chunks
_PENALTY = 1.7  # for a change point, in units of one chunk's noise
_SAME_AUTHOR = 0.25  # the distance up to which parts are put together
_SHRINKAGE = 1.0  # chunks; the distance between short parts counts for less
_STYLE_WEIGHT = 30.0
_NEARBY = 1200  # characters, about 200 words


def attribute_parts(vectors: Array, weights: Array, breaks: Array) -> Attribution:
    """Find at least two parts. `breaks` are the logits of a break in cohesion at each boundary."""
    chunks = chunks_of(vectors, weights, max(CHUNK, weights.sum() / _MOST_CHUNKS))
    edges = _change_points(chunks.vectors)
    labels, doubt = _cluster([chunks.vectors[start:end] for start, end in pairwise(edges)])
    kept = np.flatnonzero(np.diff(labels, prepend=-1))
    labels, starts = labels[kept], [*chunks.starts[np.array(edges)[kept]], len(vectors)]

    rough = np.repeat(labels, np.diff(starts))
    means = {
        label: np.average(vectors[rough == label], axis=0, weights=weights[rough == label])
        for label in set(labels)
    }
    positions = np.cumsum(weights)
    noise = _noise(chunks.vectors) * positions[-1] / len(chunks.starts)
    changes = np.zeros(len(breaks))
    for number, (before, after) in enumerate(pairwise(labels), start=1):
        span = slice(starts[number - 1], starts[number + 1])
        # How much better each paragraph fits the author before than the one after.
        gains = (vectors[span] - (means[before] + means[after]) / 2) @ (
            means[before] - means[after]
        )
        fits = _STYLE_WEIGHT * np.cumsum(gains * weights[span])[:-1] / noise
        boundaries = np.arange(span.start, span.stop - 1)
        chances = softmax(fits + breaks[boundaries])
        best = boundaries[chances.argmax()]
        starts[number] = best + 1
        nearby = np.abs(positions[boundaries] - positions[best]) <= _NEARBY
        changes[best] = (1 - doubt[before, after]) * chances[nearby].sum()
    return Attribution(np.repeat(labels, np.diff(starts)), changes)


def _change_points(chunks: Array) -> list[int]:
    """Give the edges of the stretches of even style, from 0 to the number of chunks."""
    search = KernelCPD("linear", min_size=_SHORTEST_PART).fit(chunks.astype(np.float64))
    ends = search.predict(pen=_PENALTY * _noise(chunks))
    return [0, *(ends if len(ends) > 1 else search.predict(n_bkps=1))]


def _cluster(parts: list[Array]) -> tuple[Array, Array]:
    """Give each part's author, from 0, and for each two authors the chance that they are one."""
    sizes = np.array([len(part) for part in parts])
    apart = np.maximum(distances(parts), 0) / (1 + _SHRINKAGE * (1 / sizes[:, None] + 1 / sizes))
    tree = linkage(squareform(apart, checks=False), "average")
    labels = fcluster(tree, _SAME_AUTHOR, "distance") - 1
    if not labels.any():
        labels = cut_tree(tree, 2)[:, 0]
    members = np.eye(labels.max() + 1)[labels] * sizes[:, None]
    members /= members.sum(axis=0)
    between = members.T @ apart @ members
    return labels, 1 / (1 + np.exp(8 * (between - _SAME_AUTHOR / 2)))


def _noise(chunks: Array) -> float:
    """Estimate a chunk's squared distance from its author's mean, from neighbouring chunks."""
    return float(np.square(np.diff(chunks, axis=0)).sum(axis=1).mean() / 2) + 1e-9
