"""How alike each pair of paragraphs in a window is, in every view."""

import numpy as np

from scd_ray.arrays import Array
from scd_ray.compiled import compiled, inner, trailing_zeros
from scd_ray.features.grams import VIEW_SHIFT, VIEWS

_COSINES = 2 * VIEWS + 2
SIMILARITIES = 3 * _COSINES


@compiled
def similarities(
    grams: Array, starts: Array, topics: Array, rarity: Array, windows: Array
) -> Array:
    """(pairs, windows, SIMILARITIES), for (windows, paragraphs) of row numbers.

    Pairs come in the order of `numpy.triu_indices`.
    """
    count, size = windows.shape
    out = np.empty((size * (size - 1) // 2, count, SIMILARITIES), np.float32)
    for number, rows in enumerate(windows):
        cosines = np.zeros((size, size, _COSINES), np.float32)
        distinct, holders = _holders(grams, starts, rows)
        _gram_cosines(distinct, holders, rarity, cosines)
        _topic_cosines(topics, rows, cosines)
        _set_in_context(cosines, out[:, number])
    return out


@inner
def _holders(grams: Array, starts: Array, rows: Array) -> tuple[Array, Array]:
    """The window's distinct grams, and for each the paragraphs that hold it, as bits."""
    total = 0
    for row in rows:
        total += starts[row + 1] - starts[row]
    slots = 2
    while slots < 3 * total:
        slots *= 2
    table = np.zeros(slots, np.uint32)
    distinct, holders = np.empty(total + 1, np.uint32), np.zeros(total + 1, np.int64)
    found = 0
    for position, row in enumerate(rows):
        for gram in grams[starts[row] : starts[row + 1]]:
            slot = gram & (slots - 1)
            distinct[0] = gram  # a free slot points here, which ends the probe
            while distinct[table[slot]] != gram:
                slot = (slot + 1) & (slots - 1)
            # Without a branch: whether a gram is new cannot be predicted.
            new = table[slot] == 0
            found += new
            entry = table[slot] + new * found
            table[slot], distinct[entry] = entry, gram
            holders[entry] |= 1 << position
    return distinct[1 : found + 1], holders[1 : found + 1]


@inner
def _gram_cosines(grams: Array, holders: Array, rarity: Array, cosines: Array) -> None:
    """Two cosines a view: by rarity in the corpus, and by rarity in the window as well."""
    size = len(cosines)
    norms = np.ones((size, VIEWS), np.float32)
    weights = np.empty(len(grams), np.float32)
    shared, count = np.empty(len(grams) + 1, np.int64), 0
    for entry, gram in enumerate(grams):
        weights[entry] = np.float32(rarity[gram & (len(rarity) - 1)]) ** 2
        norms[trailing_zeros(holders[entry]), gram >> VIEW_SHIFT] += weights[entry]
        shared[count] = entry
        count += holders[entry] & (holders[entry] - 1) != 0
    members = np.empty(size, np.uint32)
    for entry in shared[:count]:
        view, weight, bits, held = grams[entry] >> VIEW_SHIFT, weights[entry], holders[entry], 0
        while bits:
            members[held] = trailing_zeros(bits)
            bits, held = bits & (bits - 1), held + 1
        exclusive = weight / np.float32(held - 1)
        for second in range(1, held):
            norms[members[second], view] += weight
            for first in range(second):
                cosines[members[first], members[second], 2 * view] += weight
                cosines[members[first], members[second], 2 * view + 1] += exclusive
    norms = np.sqrt(norms)
    for i in range(size):
        for j in range(i + 1, size):
            for k in range(2 * VIEWS):
                cosine = cosines[i, j, k] / (norms[i, k // 2] * norms[j, k // 2])
                cosines[i, j, k] = cosines[j, i, k] = np.sqrt(cosine)


@inner
def _topic_cosines(topics: Array, rows: Array, cosines: Array) -> None:
    """The cosine of the mean word vectors, and again without what the whole window shares."""
    vectors = topics[rows]
    for channel in (-2, -1):
        products = np.zeros((len(rows), len(rows)), np.float32)
        for i in range(len(rows)):
            for j in range(i, len(rows)):
                product = np.float32(0)
                for k in range(vectors.shape[1]):
                    product += vectors[i, k] * vectors[j, k]
                products[i, j] = product
        for i in range(len(rows)):
            for j in range(i + 1, len(rows)):
                cosine = products[i, j] / np.sqrt(products[i, i] * products[j, j] + 1e-6)
                cosines[i, j, channel] = cosines[j, i, channel] = 0.5 * cosine
        vectors = vectors - vectors.sum(axis=0) / np.float32(len(rows))


@inner
def _set_in_context(cosines: Array, out: Array) -> None:
    """Each cosine, then less the two paragraphs' mean to the window, then less their best."""
    size = len(cosines)
    mean, best = np.zeros((size, _COSINES), np.float32), np.zeros((size, _COSINES), np.float32)
    for i in range(size):
        for j in range(size):
            for k in range(_COSINES):
                mean[i, k] += cosines[i, j, k] / np.float32(size - 1)
                best[i, k] = max(best[i, k], cosines[i, j, k])
    pair = 0
    for i in range(size):
        for j in range(i + 1, size):
            for k in range(_COSINES):
                cosine = cosines[i, j, k]
                out[pair, k] = 6 * cosine - 1.5
                out[pair, _COSINES + k] = 12 * cosine - 6 * (mean[i, k] + mean[j, k])
                out[pair, 2 * _COSINES + k] = 8 * cosine - 4 * (best[i, k] + best[j, k])
            pair += 1
