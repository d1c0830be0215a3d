"""What the network is fed.

A batch holds windows of one size, so nothing is padded or masked. Each pair is there once, not
twice as in a matrix; the layout tells the network which pairs share a paragraph.
"""

from functools import cache

import numpy as np

from scd_ray.arrays import Array
from scd_ray.features.extractor import ParagraphFeatures
from scd_ray.features.pairs import pairs_in


def network_inputs(features: ParagraphFeatures, windows: Array) -> dict[str, Array]:
    """Gather the network's inputs for (windows, paragraphs) of row numbers."""
    return {
        "profiles": features.profiles[windows.T],  # (paragraphs, windows, features)
        "topics": features.topics[windows.T],  # (paragraphs, windows, dimensions)
        "similarities": features.similarities(windows),  # (pairs, windows, similarities)
        **layout(windows.shape[1]),
    }


@cache
def layout(size: int) -> dict[str, Array]:
    """Describe where each pair lies in a window of this size, and which pairs are next to it."""
    first, second = pairs_in(size)
    pairs = len(first)
    # The matrix of pair numbers, with two spare numbers for its diagonal and for a border.
    cells = np.full((size + 2, size + 2), pairs + 1)
    np.fill_diagonal(cells[1:-1, 1:-1], pairs)
    i, j = first + 1, second + 1
    cells[i, j] = cells[j, i] = np.arange(pairs)
    distance = np.minimum(second - first, 5)
    places = [
        *(distance == step for step in range(1, 6)),
        first == 0,
        second == size - 1,
        first / size,
        second / size,
        np.full(pairs, np.log(size) - 2),
        np.full(pairs, 4 / size - 0.6),
        np.full(pairs, size == 2),
    ]
    around = [cells[i - 1, j], cells[i, j - 1], cells[i + 1, j], cells[i, j + 1]]
    return {
        "first": first.astype(np.int32),  # (pairs,)
        "second": second.astype(np.int32),  # (pairs,)
        "cells": cells[1:-1, 1:-1].astype(np.int32),  # (paragraphs, paragraphs)
        "around": np.array(around, np.int32),  # (4, pairs)
        "places": np.array(places, np.float32).T.copy(),  # (pairs, places)
    }
