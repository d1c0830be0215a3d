"""The array type, batches of one length, and arrays as files that hold no pickle."""

import io
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


def by_size(arrays: Sequence[Array]) -> dict[int, list[int]]:
    """For each length, which of the arrays have it."""
    numbers = defaultdict(list)
    for number, array in enumerate(arrays):
        numbers[len(array)].append(number)
    return numbers


def pack(arrays: Mapping[str, Array]) -> bytes:
    file = io.BytesIO()
    np.savez_compressed(file, allow_pickle=False, **arrays)
    return file.getvalue()


def unpack(data: bytes) -> dict[str, Array]:
    return dict(np.load(io.BytesIO(data), allow_pickle=False))


def pack_weights(weights: Sequence[Array]) -> bytes:
    return pack({str(number): array for number, array in enumerate(weights)})


def unpack_weights(data: bytes) -> list[Array]:
    return list(unpack(data).values())
