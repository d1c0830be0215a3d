"""Hash the words of paragraphs, to recognise boilerplate and text that documents share."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from scd_ray.arrays import Array
from scd_ray.compiled import compiled

SHINGLE = 6  # words in a row, which two writers seldom share by chance
_STEM = 5  # letters
_STEM_SLOTS = 4096
_PRIME = 16_777_619  # of the FNV hash
_LOWER_A, _LOWER_Z, _FIRST_BEYOND_ASCII = ord("a"), ord("z"), 128
_STOPS = (ord("."), ord("?"), ord(":"))
_CASE_BIT = 0x20


class Words(NamedTuple):
    hashes: Array  # (words, 3): of the word, of its stem, and of it with the word before
    is_new: Array  # (words,): whether it is the first of its stem in its paragraph
    starts: Array  # (paragraphs + 1,): where each paragraph's words begin


def hash_words(paragraphs: Sequence[str]) -> Words:
    """Case, figures and punctuation make no difference."""
    encoded = [text.encode(errors="replace") for text in paragraphs]
    data = np.frombuffer(b"\0".join([*encoded, b""]), np.uint8)
    return Words(*_hash_words(data, np.array(list(map(len, encoded)), np.int64)))


def shingles_of(paragraphs: Sequence[str]) -> list[set[int]]:
    """Give each paragraph's runs of `SHINGLE` words, hashed."""
    hashes, _, starts = hash_words(paragraphs)
    words = hashes[:, 0].astype(np.uint64)
    runs = np.zeros(max(0, len(words) - SHINGLE + 1), np.uint64)
    for offset in range(SHINGLE):
        runs = runs * np.uint64(_PRIME) + words[offset : offset + len(runs)]
    return [
        set(runs[start : max(start, end - SHINGLE + 1)].tolist())
        for start, end in zip(starts[:-1].tolist(), starts[1:].tolist(), strict=True)
    ]


@compiled
def _hash_words(data: Array, lengths: Array) -> tuple[Array, Array, Array]:
    hashes = np.empty((len(data) // 2 + 1, 3), np.uint32)
    starts = np.zeros(len(lengths) + 1, np.int64)
    is_new, last_row = np.empty(len(hashes), np.bool_), np.zeros(_STEM_SLOTS, np.int32)
    position = count = 0
    for row in range(len(lengths)):
        word = stem = previous = letters = 0
        for byte in data[position : position + lengths[row] + 1]:
            letter = byte | _CASE_BIT
            if _LOWER_A <= letter <= _LOWER_Z or byte >= _FIRST_BEYOND_ASCII:
                word = (word + letter) * _PRIME & 0xFFFFFFFF
                letters += 1
                stem = word if letters <= _STEM else stem
            elif letters:
                hashes[count, 0], hashes[count, 1] = word, ~stem
                hashes[count, 2] = ((previous ^ previous >> 15) * 31 + word + 1) * _PRIME
                slot = (stem ^ stem >> 16) % _STEM_SLOTS
                is_new[count], last_row[slot] = last_row[slot] != row + 1, row + 1
                count, previous, word, letters = count + 1, word, 0, 0
            if byte in _STOPS:  # so that a pair can tell that a word opens a sentence
                previous = 0
        position += lengths[row] + 1
        starts[row + 1] = count
    return hashes[:count], is_new[:count], starts
