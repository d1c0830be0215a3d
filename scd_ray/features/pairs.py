"""Measure how alike each pair of paragraphs in a window is, in every view."""

from typing import NamedTuple

import numpy as np

from scd_ray.arrays import Array
from scd_ray.compiled import compiled, inlined, trailing_zeros
from scd_ray.features.ngrams import VIEW_SHIFT, VIEWS, Grams

# Each view has a cosine for each of a gram's weights. A fixed number add up as one vector.
MOST_WEIGHTS = 4
# These bring every kind of similarity to about the range of the grams' cosines.
_TOPIC_SCALE, _CLOSENESS_SCALE = 0.5, 0.6
# And these bring the three expressions of a similarity to about zero mean and unit variance.
_PLAIN_SCALE, _PLAIN_CENTER, _MEAN_SCALE, _BEST_SCALE = map(np.float32, (6, 1.5, 6, 4))


class _Occurrences(NamedTuple):
    """The distinct grams of a window, and the paragraphs that hold each. Entry 0 is not used."""

    table: Array  # (slots,): a hash table of entries
    grams: Array  # (entries,)
    paragraphs: Array  # (entries,): a bit for each paragraph of the window

    @classmethod
    def with_room_for(cls, grams: Grams, windows: Array) -> "_Occurrences":
        """Allocate the arrays once, for the largest of these windows."""
        most = int((grams.starts[windows + 1] - grams.starts[windows]).sum(axis=1).max())
        table = np.empty(1 << (3 * most).bit_length(), np.uint32)
        return cls(table, np.empty(most + 1, np.uint32), np.empty(most + 1, np.int64))


def similarities(
    grams: Grams, topics: Array, measures: Array, weights: Array, used: int, windows: Array
) -> Array:
    """Return (pairs, windows, similarities), for (windows, paragraphs) of row numbers.

    `weights` is (buckets, MOST_WEIGHTS), of which the first `used` count. `measures` is
    (windows, paragraphs, measures). Pairs come in the order of `numpy.triu_indices`.
    """
    count, size = windows.shape
    norms = np.ones((count, size, VIEWS, MOST_WEIGHTS), np.float32)
    products = np.zeros((count, size, size, VIEWS, MOST_WEIGHTS), np.float32)
    occurrences = _Occurrences.with_room_for(grams, windows)
    fetched, shared = np.empty_like(occurrences.grams), np.empty_like(occurrences.grams)
    _multiply_gram_sets(
        grams.values,
        grams.starts,
        windows,
        weights.view(np.uint32)[:, 0],
        *occurrences,
        fetched,
        fetched.view(np.uint8).reshape(-1, MOST_WEIGHTS),
        shared,
        norms,
        products,
    )

    channels = used * VIEWS + 2 + measures.shape[2]
    matrix = np.zeros((count, size, size, channels), np.float32)
    _fill_matrix(
        products, 1 / np.sqrt(norms), used, _topic_cosines(topics[windows]), measures, matrix
    )
    out = np.empty((size * (size - 1) // 2, count, 3, channels), np.float32)
    _set_in_context(matrix, matrix.sum(axis=1) / np.float32(size - 1), matrix.max(axis=1), out)
    return out.reshape(len(out), count, -1)


@inlined
def _find_occurrences(
    grams: Array, starts: Array, rows: Array, table: Array, distinct: Array, paragraphs: Array
) -> int:
    """Fill the fields of `_Occurrences` for one window, and return its number of distinct grams."""
    total = 0
    for position in range(len(rows)):
        total += starts[rows[position] + 1] - starts[rows[position]]
    slots = 1
    while slots < 3 * total:
        slots *= 2
    for slot in range(slots):
        table[slot] = 0
    for entry in range(total + 1):
        paragraphs[entry] = 0

    found = 0
    for position in range(len(rows)):
        for at in range(starts[rows[position]], starts[rows[position] + 1]):
            gram = grams[at]
            slot = gram & (slots - 1)
            distinct[0] = gram  # a free slot points here, which ends the search
            while distinct[table[slot]] != gram:
                slot = (slot + 1) & (slots - 1)
            # Without a branch: whether a gram is new cannot be predicted.
            is_new = table[slot] == 0
            found += is_new
            entry = table[slot] + is_new * found
            table[slot] = entry
            distinct[entry] = gram
            paragraphs[entry] |= 1 << position
    return found


@compiled
def _multiply_gram_sets(
    grams: Array,
    starts: Array,
    windows: Array,
    packed_weights: Array,
    table: Array,
    distinct: Array,
    paragraphs: Array,
    fetched: Array,
    weights: Array,
    shared: Array,
    norms: Array,
    products: Array,
) -> None:
    """Add up each paragraph's squared norm and each pair's product, as weighted sets of grams.

    `weights` is a view of the bytes of `fetched`. In all but a view's first product, a gram counts
    less the more paragraphs share it.
    """
    for window in range(len(windows)):
        found = _find_occurrences(grams, starts, windows[window], table, distinct, paragraphs)
        # Fetched in a loop of their own, where the waits for memory overlap.
        for entry in range(1, found + 1):
            fetched[entry] = packed_weights[distinct[entry] & (len(packed_weights) - 1)]

        # Most grams are in one paragraph only. The others are listed for the slower loop below.
        shared_count = 0
        for entry in range(1, found + 1):
            bits, view = paragraphs[entry], distinct[entry] >> VIEW_SHIFT
            _add(norms[window, trailing_zeros(bits), view], _squares(weights[entry]))
            shared[shared_count] = entry
            shared_count += bits & (bits - 1) != 0

        for number in range(shared_count):
            entry = shared[number]
            bits, view = paragraphs[entry], distinct[entry] >> VIEW_SHIFT
            whole = _squares(weights[entry])
            share = np.float32(1) / np.float32(_count_bits(bits) - 1)
            parts = (whole[0], whole[1] * share, whole[2] * share, whole[3] * share)
            later_bits = bits & (bits - 1)
            while later_bits:
                later = trailing_zeros(later_bits)
                _add(norms[window, later, view], whole)
                earlier_bits = bits ^ later_bits
                while earlier_bits:
                    _add(products[window, trailing_zeros(earlier_bits), later, view], parts)
                    earlier_bits &= earlier_bits - 1
                later_bits &= later_bits - 1


@inlined
def _squares(weights: Array) -> tuple[np.float32, ...]:
    a, b = np.float32(weights[0]), np.float32(weights[1])
    c, d = np.float32(weights[2]), np.float32(weights[3])
    return a * a, b * b, c * c, d * d


@inlined
def _add(totals: Array, values: tuple[np.float32, ...]) -> None:
    totals[0] += values[0]
    totals[1] += values[1]
    totals[2] += values[2]
    totals[3] += values[3]


@inlined
def _count_bits(bits: int) -> int:
    count = 0
    while bits:
        bits &= bits - 1
        count += 1
    return count


def _topic_cosines(topics: Array) -> Array:
    """Compare (windows, paragraphs, dimensions) as they are, and again less each window's mean."""
    both = np.stack([topics, topics - topics.mean(axis=1, keepdims=True)], axis=1)
    products = both @ both.swapaxes(2, 3)  # (windows, 2, paragraphs, paragraphs)
    squares = np.diagonal(products, axis1=2, axis2=3)
    return np.asarray(products / np.sqrt(squares[..., None] * squares[..., None, :] + 1e-6))


@compiled
def _fill_matrix(
    products: Array, scales: Array, used: int, topic_cosines: Array, measures: Array, matrix: Array
) -> None:
    """Write each pair's cosines and closeness on the measures, on both sides of the diagonal."""
    count, size, _, channels = matrix.shape
    topic_start = used * VIEWS
    for window in range(count):
        for i in range(size):
            for j in range(i + 1, size):
                pair = matrix[window, i, j]
                for view in range(VIEWS):
                    for k in range(used):
                        scale = scales[window, i, view, k] * scales[window, j, view, k]
                        pair[used * view + k] = np.sqrt(products[window, i, j, view, k] * scale)
                pair[topic_start] = _TOPIC_SCALE * topic_cosines[window, 0, i, j]
                pair[topic_start + 1] = _TOPIC_SCALE * topic_cosines[window, 1, i, j]
                for k in range(measures.shape[2]):
                    gap = abs(measures[window, i, k] - measures[window, j, k])
                    pair[topic_start + 2 + k] = _CLOSENESS_SCALE / (1 + gap)
                for k in range(channels):
                    matrix[window, j, i, k] = pair[k]


@compiled
def _set_in_context(matrix: Array, means: Array, bests: Array, out: Array) -> None:
    """Express each similarity three ways: as it is, relative to the two paragraphs' mean
    similarity, and relative to their highest."""
    count, size, _, channels = matrix.shape
    for window in range(count):
        pair = 0
        for i in range(size):
            for j in range(i + 1, size):
                for k in range(channels):
                    own = matrix[window, i, j, k]
                    from_mean = own + own - means[window, i, k] - means[window, j, k]
                    from_best = own + own - bests[window, i, k] - bests[window, j, k]
                    out[pair, window, 0, k] = _PLAIN_SCALE * own - _PLAIN_CENTER
                    out[pair, window, 1, k] = _MEAN_SCALE * from_mean
                    out[pair, window, 2, k] = _BEST_SCALE * from_best
                pair += 1
