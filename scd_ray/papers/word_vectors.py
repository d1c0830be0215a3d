"""Word vectors, with fastText's fallback to pieces of words where the file has them."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from scd_ray.arrays import Array, pack, unpack


class Subwords(NamedTuple):
    """The lengths of the character n-grams that a fastText model has vectors for."""

    shortest: int
    longest: int
    buckets: int  # rows of the matrix after the words' own


class WordVectors:
    """Looks up words' vectors in a matrix, which may be a mapped file."""

    def __init__(
        self, words: Sequence[str], matrix: Array, subwords: Subwords | None = None
    ) -> None:
        self._rows = {word: row for row, word in enumerate(words)}
        self._count, self._matrix, self._subwords = len(words), matrix, subwords
        self.dimensions = matrix.shape[1]
        self.of = lru_cache(30_000)(self._of)

    @classmethod
    def unpacked(cls, data: bytes) -> "WordVectors":
        """Open the vectors that a model keeps among its files."""
        arrays = unpack(data)
        return cls(arrays["words"].tobytes().decode().split("\n"), arrays["matrix"])

    @staticmethod
    def packed(words: list[str], matrix: Array) -> bytes:
        """Store vectors as a file of a model."""
        listed = np.frombuffer("\n".join(words).encode(), np.uint8)
        return pack({"words": listed, "matrix": matrix.astype(np.float16)})

    def sum_of(self, words: Sequence[str]) -> tuple[Array, int]:
        """Return the sum of the known words' vectors, and their number."""
        known = [vector for vector in map(self.of, words) if vector is not None]
        return np.array(known, np.float32).reshape(-1, self.dimensions).sum(axis=0), len(known)

    def _of(self, word: str) -> Array | None:
        row = self._rows.get(word)
        if row is None and not self._subwords:
            row = self._rows.get(word.lower())
        rows = ([] if row is None else [row]) + self._pieces(word)
        return self._matrix[rows].mean(axis=0, dtype=np.float32) if rows else None

    def _pieces(self, word: str) -> list[int]:
        if not self._subwords:
            return []
        shortest, longest, buckets = self._subwords
        marked = f"<{word[:100]}>"
        return [
            self._count + _fasttext_hash(marked[start : start + size]) % buckets
            for size in range(shortest, longest + 1)
            for start in range(len(marked) - size + 1)
            if marked[start : start + size] not in ("<", ">")
        ]


def _fasttext_hash(piece: str) -> int:
    """Hash by FNV-1a, over bytes that fastText reads as signed."""
    state = 2166136261
    for byte in piece.encode(errors="replace"):
        state = ((state ^ (byte if byte < 128 else byte - 256)) * 16777619) & 0xFFFFFFFF
    return state
