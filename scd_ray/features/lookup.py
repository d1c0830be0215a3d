"""A hash table from grams to their positions in a list, for use inside compiled loops."""

import numpy as np

from scd_ray.arrays import Array
from scd_ray.compiled import compiled, inlined


@compiled
def index_of(grams: Array) -> Array:
    """(slots, 2): a gram and its position plus one, or zeros in a free slot."""
    slots = 2
    while slots < 3 * len(grams):
        slots *= 2
    table = np.zeros((slots, 2), np.uint32)
    for position, gram in enumerate(grams):
        slot = gram & (slots - 1)
        while table[slot, 1]:
            slot = (slot + 1) & (slots - 1)
        table[slot, 0] = gram
        table[slot, 1] = position + 1
    return table


@inlined
def find(table: Array, gram: int) -> int:
    """The gram's position, or -1."""
    slot = gram & (len(table) - 1)
    while table[slot, 1] and table[slot, 0] != gram:
        slot = (slot + 1) & (len(table) - 1)
    return int(table[slot, 1]) - 1
