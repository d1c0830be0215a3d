"""How alike each pair of paragraphs in a window is, in every view."""

import numpy as np

from scd_ray.arrays import Array
from scd_ray.compiled import compiled, inner, trailing_zeros
from scd_ray.features.ngrams import VIEW_SHIFT, VIEWS

# Each view has a cosine for each of a gram's weights. A fixed number add up as one vector.
MOST_WEIGHTS = 4


@compiled
def similarities(
    grams: Array,
    starts: Array,
    topics: Array,
    measures: Array,
    weights: Array,
    used: int,
    windows: Array,
    tables: Array,
) -> Array:
    """(pairs, windows, similarities), for (windows, paragraphs) of row numbers.

    `weights` is (tables, buckets, MOST_WEIGHTS), of which the first `used` count, and `tables`
    gives each window's. `measures` is (windows, paragraphs, measures). Pairs come in the order of
    `numpy.triu_indices`.
    """
    count, size = windows.shape
    channels = used * VIEWS + 2 + measures.shape[2]
    out = np.empty((size * (size - 1) // 2, count, 3 * channels), np.float32)
    for number, rows in enumerate(windows):
        alike = np.zeros((size, size, channels), np.float32)
        distinct, occurrences = gram_occurrences(grams, starts, rows)
        _gram_cosines(distinct, occurrences, weights[tables[number]], used, alike)
        _topic_cosines(topics, rows, used * VIEWS, alike)
        _closeness(measures[number], used * VIEWS + 2, alike)
        _set_in_context(alike, out, number)
    return out


@inner
def gram_occurrences(grams: Array, starts: Array, rows: Array) -> tuple[Array, Array]:
    """The window's distinct grams, and for each the paragraphs that hold it, as bits."""
    total = 0
    for row in rows:
        total += starts[row + 1] - starts[row]
    slots = 2
    while slots < 3 * total:
        slots *= 2
    table = np.zeros(slots, np.uint32)
    distinct, occurrences = np.empty(total + 1, np.uint32), np.zeros(total + 1, np.int64)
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
            occurrences[entry] |= 1 << position
    return distinct[1 : found + 1], occurrences[1 : found + 1]


@inner
def list_bits(bits: int, members: Array) -> int:
    """Put the places of the set bits at the front of `members`, and tell how many there are."""
    held = 0
    while bits:
        members[held] = trailing_zeros(bits)
        bits, held = bits & (bits - 1), held + 1
    return held


@inner
def _gram_cosines(grams: Array, occurrences: Array, weights: Array, used: int, out: Array) -> None:
    """In all but a view's first cosine, a gram counts less the more paragraphs share it."""
    size = len(out)
    norms = np.ones((size, VIEWS, MOST_WEIGHTS), np.float32)
    products = np.zeros((VIEWS, size, size, MOST_WEIGHTS), np.float32)
    # Fetched in a loop of their own, where the waits for memory overlap.
    fetched = weights.reshape(-1).view(np.uint32)[grams & np.uint32(len(weights) - 1)]
    squares = fetched.view(np.uint8).astype(np.float32).reshape(-1, MOST_WEIGHTS) ** 2
    shared, count = np.empty(len(grams) + 1, np.uint32), 0
    for entry, gram in enumerate(grams):
        first, view = trailing_zeros(occurrences[entry]), gram >> VIEW_SHIFT
        for k in range(MOST_WEIGHTS):
            norms[first, view, k] += squares[entry, k]
        shared[count] = entry
        count += occurrences[entry] & (occurrences[entry] - 1) != 0
    members = np.empty(size, np.uint32)
    for entry in shared[:count]:
        view, held = grams[entry] >> VIEW_SHIFT, list_bits(occurrences[entry], members)
        share = np.float32(1 / (held - 1))
        a, b, c, d = squares[entry, 0], squares[entry, 1], squares[entry, 2], squares[entry, 3]
        whole, parts = (a, b, c, d), (a, b * share, c * share, d * share)
        for second in range(1, held):
            later = members[second]
            for k in range(MOST_WEIGHTS):
                norms[later, view, k] += whole[k]
            for earlier in members[:second]:
                for k in range(MOST_WEIGHTS):
                    products[view, earlier, later, k] += parts[k]
    scales = np.float32(1) / np.sqrt(norms)
    for i in range(size):
        for j in range(i + 1, size):
            for view in range(VIEWS):
                for k in range(used):
                    cosine = products[view, i, j, k] * scales[i, view, k] * scales[j, view, k]
                    out[i, j, used * view + k] = np.sqrt(cosine)


@inner
def _topic_cosines(topics: Array, rows: Array, start: int, out: Array) -> None:
    """The cosine of the mean word vectors, and again without what the whole window shares."""
    vectors = topics[rows]
    for channel in (start, start + 1):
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
                out[i, j, channel] = 0.5 * cosine
        vectors = vectors - vectors.sum(axis=0) / np.float32(len(rows))


@inner
def _closeness(measures: Array, start: int, out: Array) -> None:
    for i in range(len(out)):
        for j in range(i + 1, len(out)):
            for k in range(measures.shape[1]):
                out[i, j, start + k] = 0.6 / (1 + abs(measures[i, k] - measures[j, k]))


@inner
def _set_in_context(alike: Array, out: Array, window: int) -> None:
    """Express each similarity three ways: as it is, relative to the two paragraphs' mean
    similarity, and relative to their highest."""
    size, _, channels = alike.shape
    mean, best = np.zeros((size, channels), np.float32), np.zeros((size, channels), np.float32)
    for i in range(size):
        for j in range(size):
            row = alike[min(i, j), max(i, j)]
            for k in range(channels):
                mean[i, k] += row[k]
                best[i, k] = max(best[i, k], row[k])
    mean *= np.float32(6 / (size - 1))
    best *= np.float32(4)
    pair = 0
    for i in range(size):
        for j in range(i + 1, size):
            row, parts = alike[i, j], out[pair, window].reshape(3, channels)
            for k in range(channels):
                parts[0, k] = np.float32(6) * row[k] - np.float32(1.5)
            for k in range(channels):
                parts[1, k] = np.float32(12) * row[k] - mean[i, k] - mean[j, k]
            for k in range(channels):
                parts[2, k] = np.float32(8) * row[k] - best[i, k] - best[j, k]
            pair += 1
