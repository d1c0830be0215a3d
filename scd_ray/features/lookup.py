"""A hash table from grams to their positions in a list, for use inside compiled loops."""

import numpy as np

from scd_ray.arrays import Array
from scd_ray.compiled import compiled, inlined

_SLOTS_PER_GRAM = 8  # in a table this sparse, the first slot tried is nearly always the last


def index_of(grams: Array) -> Array:
    """Build a (slots, 2) table. A slot holds a gram and its position plus one, or else zeros."""
    slots = 1 << (_SLOTS_PER_GRAM * len(grams)).bit_length()
    table = np.zeros((slots, 2), np.uint32)
    _fill(table, grams)
    return table


@inlined
def find(table: Array, gram: int) -> int:
    """Return the gram's position in the indexed list, or -1 if it is not there."""
    slot = gram & (len(table) - 1)
    # One test for "the slot is taken, and by another gram", which the processor predicts well.
    while table[slot, 1] * (table[slot, 0] ^ gram):
        slot = (slot + 1) & (len(table) - 1)
    return int(np.int64(table[slot, 1]) - 1)


@compiled
def _fill(table: Array, grams: Array) -> None:
    for position in range(len(grams)):
        slot = grams[position] & (len(table) - 1)
        while table[slot, 1]:
            slot = (slot + 1) & (len(table) - 1)
        table[slot, 0] = grams[position]
        table[slot, 1] = position + 1
