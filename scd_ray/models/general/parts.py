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
_PENALTY = 1.15  # for a candidate change, in units of one chunk's noise
# A candidate stays if its gain in those units, plus its weighted break in cohesion, reaches this.
_LEAST_GAIN, _BREAK_WEIGHT = 1.8, 0.5
_SAME_AUTHOR = 0.16  # the distance up to which parts are put together
# Or this share of the widest gap, beside which one writer's drift is small.
_SAME_AUTHOR_SHARE = 0.35
_SHRINKAGE = 3.0  # chunks; the distance between short parts counts for less
_STYLE_WEIGHT = 10.0  # against the breaks, in placing a change
_NEARBY = 1200  # characters, about 200 words


class _RunningSums:
    """Running sums of a text's author vectors, which give any stretch's mean at once."""

    def __init__(self, vectors: Array, weights: Array, breaks: Array, noise: float) -> None:
        self.breaks, self._noise = breaks, noise
        self.positions = np.concatenate([[0], np.cumsum(weights, dtype=np.float64)])
        self._sums = np.zeros((len(vectors) + 1, vectors.shape[1]))
        np.cumsum(vectors * weights[:, None], axis=0, out=self._sums[1:])

    def mean(self, start: int, end: int) -> Array:
        length = self.positions[end] - self.positions[start]
        return np.asarray((self._sums[end] - self._sums[start]) / length)

    def place(self, start: int, cut: int, end: int) -> tuple[int, float]:
        """Move a change to the likeliest paragraph, and return it with its chance of being near."""
        before, after = self.mean(start, cut), self.mean(cut, end)
        cuts = np.arange(start + 1, end)
        # How much better the text up to each cut fits the style before than the style after.
        fits = self._sums[cuts] @ (before - after)
        fits -= self.positions[cuts] * ((before + after) @ (before - after) / 2)
        chances = softmax(_STYLE_WEIGHT * fits / self._noise + self.breaks[cuts - 1])
        best = int(cuts[chances.argmax()])
        return best, chances[np.abs(self.positions[cuts] - self.positions[best]) <= _NEARBY].sum()

    def gain(self, start: int, cut: int, end: int) -> float:
        """Measure how much better two stretches fit with a mean each than with one."""
        lengths = np.diff(self.positions[[start, cut, end]])
        gap = np.square(self.mean(start, cut) - self.mean(cut, end)).sum()
        return float(gap / (1 / lengths).sum() / self._noise + _BREAK_WEIGHT * self.breaks[cut - 1])


def attribute_parts(vectors: Array, weights: Array, breaks: Array) -> Attribution:
    """Divide a document into two parts or more, and give each part an author.

    `breaks` holds the logit of a break in cohesion at each boundary.
    """
    chunks = chunks_of(vectors, weights, max(CHUNK, weights.sum() / _MOST_CHUNKS))
    characters_in_chunk = weights.sum() / len(chunks.starts)
    text = _RunningSums(vectors, weights, breaks, _noise(chunks.vectors) * characters_in_chunk)
    edges = [*chunks.starts[_change_points(chunks.vectors)[:-1]].tolist(), len(vectors)]
    _place(edges, text)
    _drop_weak_changes(edges, text)
    labels, same_author = _cluster(
        [_chunked(vectors[a:b], weights[a:b]) for a, b in pairwise(edges)]
    )

    kept = np.flatnonzero(np.diff(labels, prepend=-1))
    labels, edges = labels[kept], [*(edges[number] for number in kept), len(vectors)]
    nearness = _place(edges, text)
    changes = np.zeros(len(breaks))
    changes[np.array(edges[1:-1]) - 1] = (1 - same_author[labels[:-1], labels[1:]]) * nearness
    return Attribution(np.repeat(labels, np.diff(edges)), changes)


def _place(edges: list[int], text: _RunningSums) -> list[float]:
    """Move each inner edge to its paragraph, and give the chances that they are near the truth."""
    chances = []
    for number in range(1, len(edges) - 1):
        edges[number], chance = text.place(*edges[number - 1 : number + 2])
        chances.append(chance)
    return chances


def _drop_weak_changes(edges: list[int], text: _RunningSums) -> None:
    """Remove the weakest inner edge until all gain enough, or one is left."""
    gains = [text.gain(*edges[number : number + 3]) for number in range(len(edges) - 2)]
    while len(gains) > 1 and min(gains) < _LEAST_GAIN:
        weakest = gains.index(min(gains))
        del gains[weakest], edges[weakest + 1]
        for number in range(max(0, weakest - 1), min(weakest + 1, len(gains))):
            gains[number] = text.gain(*edges[number : number + 3])


def _chunked(vectors: Array, weights: Array) -> Array:
    """Cut a part into at least the two chunks that `distances` needs, repeating a lone one."""
    chunks = chunks_of(vectors, weights, min(CHUNK, weights.sum() / 2.01)).vectors
    return chunks if len(chunks) > 1 else np.repeat(chunks, 2, axis=0)


def _change_points(chunks: Array) -> list[int]:
    """Return the edges of the stretches of even style, from 0 to the number of chunks."""
    search = KernelCPD("linear", min_size=_SHORTEST_PART).fit(chunks.astype(np.float64))
    ends = search.predict(pen=_PENALTY * _noise(chunks))
    return [0, *(ends if len(ends) > 1 else search.predict(n_bkps=1))]


def _cluster(parts: list[Array]) -> tuple[Array, Array]:
    """Group the parts by author, and return the chance for each two authors that they are one."""
    sizes = np.array([len(part) for part in parts])
    apart = np.maximum(distances(parts), 0) / (1 + _SHRINKAGE * (1 / sizes[:, None] + 1 / sizes))
    tree = linkage(squareform(apart, checks=False), "average")
    furthest = max(_SAME_AUTHOR, _SAME_AUTHOR_SHARE * tree[-1, 2])
    labels = fcluster(tree, furthest, "distance") - 1
    if not labels.any():
        labels = cut_tree(tree, 2)[:, 0]
    members = np.eye(labels.max() + 1)[labels] * sizes[:, None]
    members /= members.sum(axis=0)
    between = members.T @ apart @ members
    return labels, 1 / (1 + np.exp(10 * (between - furthest)))


def _noise(chunks: Array) -> float:
    """Estimate a chunk's squared distance from its author's mean, from neighbouring chunks."""
    return float(np.square(np.diff(chunks, axis=0)).sum(axis=1).mean() / 2) + 1e-9
