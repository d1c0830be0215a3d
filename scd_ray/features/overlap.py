"""Measure how much the paragraphs of a window overlap, as weighted sets of grams."""

import numpy as np

from scd_ray.arrays import Array
from scd_ray.compiled import compiled, inlined, trailing_zeros
from scd_ray.features.ngrams import VIEW_SHIFT, VIEWS, Grams

_SLOTS_PER_GRAM = 3


def gram_cosines(grams: Grams, weights: Array, windows: Array) -> Array:
    """Return (pairs, windows, VIEWS, 2) cosines, for (windows, paragraphs) of row numbers.

    `weights` holds a gram's weight by its low bits. In a view's second cosine, a gram counts less
    the more paragraphs share it. Pairs come in the order of `numpy.triu_indices`.
    """
    count, size = windows.shape
    totals = (grams.starts[windows + 1] - grams.starts[windows]).sum(axis=1)
    most = int(totals.max())
    table = np.empty(1 << (_SLOTS_PER_GRAM * most).bit_length(), np.uint32)
    distinct, squares, shared = np.empty((3, most + 1), np.uint32)
    working_space = table, distinct, squares, shared, np.empty(most + 1, np.int64)
    norms = np.ones((size, count, VIEWS), np.float32)
    products = np.zeros((size * (size - 1) // 2, count, VIEWS, 2), np.float32)
    _multiply_sets(
        grams.values, grams.starts, weights, windows, totals, *working_space, norms, products
    )
    _normalize(products, 1 / np.sqrt(norms))
    return products


@compiled
def _multiply_sets(
    grams: Array,
    starts: Array,
    weights: Array,
    windows: Array,
    totals: Array,
    table: Array,
    distinct: Array,
    squares: Array,
    shared: Array,
    paragraphs: Array,
    norms: Array,
    products: Array,
) -> None:
    """Add up each paragraph's squared norm and each pair's products.

    `totals` holds each window's number of grams. The arguments from `table` to `paragraphs` are
    working space, which each window fills anew.
    """
    size = windows.shape[1]
    for window in range(len(windows)):
        found = _find_distinct(
            grams, starts, windows[window], totals[window], table, distinct, paragraphs
        )
        # Fetched in a loop of their own, where the waits for memory overlap.
        for entry in range(1, found + 1):
            weight = weights[distinct[entry] & (len(weights) - 1)]
            squares[entry] = weight * weight

        # Most grams are in one paragraph only. The others are listed for the slower loop below.
        shared_count = 0
        for entry in range(1, found + 1):
            bits, view = paragraphs[entry], distinct[entry] >> VIEW_SHIFT
            norms[trailing_zeros(bits), window, view] += np.float32(squares[entry])
            shared[shared_count] = entry
            shared_count += bits & (bits - 1) != 0

        for number in range(shared_count):
            entry = shared[number]
            bits, view = paragraphs[entry], distinct[entry] >> VIEW_SHIFT
            square = np.float32(squares[entry])
            part = square / np.float32(_count_bits(bits) - 1)
            while bits & (bits - 1):
                first = trailing_zeros(bits)
                bits = later_bits = bits & (bits - 1)
                norms[trailing_zeros(bits), window, view] += square
                while later_bits:
                    pair = _pair_number(first, trailing_zeros(later_bits), size)
                    products[pair, window, view, 0] += square
                    products[pair, window, view, 1] += part
                    later_bits &= later_bits - 1


@inlined
def _find_distinct(
    grams: Array,
    starts: Array,
    rows: Array,
    total: int,
    table: Array,
    distinct: Array,
    paragraphs: Array,
) -> int:
    """List a window's distinct grams in `distinct`, from place 1 on, and return their number.

    The same place in `paragraphs` gets a bit for each paragraph that holds the gram. `table` is a
    hash table from a gram to its place.
    """
    slots = 1
    while slots < _SLOTS_PER_GRAM * total:
        slots *= 2
    for slot in range(slots):
        table[slot] = 0
    for entry in range(total + 1):
        paragraphs[entry] = 0

    found = 0
    for position in range(len(rows)):
        own = grams[starts[rows[position]] : starts[rows[position] + 1]]
        for at in range(len(own)):
            distinct[0] = gram = own[at]  # a free slot points to entry 0, which ends the search
            slot = gram & (slots - 1)
            while distinct[table[slot]] != gram:
                slot = (slot + 1) & (slots - 1)
            # Without a branch: whether a gram is new cannot be predicted.
            is_new = table[slot] == 0
            found += is_new
            table[slot] = entry = table[slot] + is_new * found
            distinct[entry] = gram
            paragraphs[entry] |= 1 << position
    return found


@inlined
def _count_bits(bits: int) -> int:
    count = 0
    while bits:
        bits &= bits - 1
        count += 1
    return count


@inlined
def _pair_number(first: int, second: int, size: int) -> int:
    return (first * (2 * size - first - 3) >> 1) + second - 1


@compiled
def _normalize(products: Array, scales: Array) -> None:
    size, count, _ = scales.shape
    for first in range(size):
        for second in range(first + 1, size):
            pair = products[_pair_number(first, second, size)]
            for window in range(count):
                for view in range(VIEWS):
                    scale = scales[first, window, view] * scales[second, window, view]
                    pair[window, view, 0] *= scale
                    pair[window, view, 1] *= scale
