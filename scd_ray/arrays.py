"""The array type, batches of one length, and arrays as files that hold no pickle."""

import io
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


def sigmoid(logits: Array) -> Array:
    """Turn logits into probabilities. SciPy's own takes longer to import than an essay to score."""
    return np.asarray(0.5 + 0.5 * np.tanh(logits / 2))


def by_size(arrays: Sequence[Array]) -> dict[int, list[int]]:
    """Group the numbers of the arrays by their lengths."""
    numbers = defaultdict(list)
    for number, array in enumerate(arrays):
        numbers[len(array)].append(number)
    return numbers


def pack(arrays: Mapping[str, Array]) -> bytes:
    """Store named arrays as the bytes of a compressed .npz file."""
    file = io.BytesIO()
    np.savez_compressed(file, allow_pickle=False, **arrays)
    return file.getvalue()


def unpack(data: bytes) -> dict[str, Array]:
    """Read named arrays back, refusing any that would need unpickling."""
    return dict(np.load(io.BytesIO(data), allow_pickle=False))


def pack_weights(weights: Sequence[Array]) -> bytes:
    """Store a network's weights, in their order."""
    return pack({str(number): array for number, array in enumerate(weights)})


def unpack_weights(data: bytes) -> list[Array]:
    """Read a network's weights back, in their order."""
    return list(unpack(data).values())
