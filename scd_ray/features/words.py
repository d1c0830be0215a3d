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
_FULL_STOP, _QUESTION_MARK, _COLON = map(ord, ".?:")
_CASE_BIT = 0x20


class Words(NamedTuple):
    """The hashed words of some paragraphs, one paragraph after another."""

    hashes: Array  # (words, 3): of the word, of its stem, and of it with the word before
    is_new: Array  # (words,): whether it is the first of its stem in its paragraph
    starts: Array  # (paragraphs + 1,): where each paragraph's words begin


def hash_words(paragraphs: Sequence[str]) -> Words:
    """Hash the paragraphs' words. Case, figures and punctuation make no difference."""
    encoded = [text.encode(errors="replace") for text in paragraphs]
    data = np.frombuffer(b"\0".join([*encoded, b""]), np.uint8)
    lengths = np.array(list(map(len, encoded)), np.int64)
    most = len(data) // 2 + 1
    words = Words(
        np.empty((most, 3), np.uint32),
        np.empty(most, np.bool_),
        np.zeros(len(lengths) + 1, np.int64),
    )
    _hash_words(data, lengths, np.full(_STEM_SLOTS, -1, np.int32), *words)
    count = words.starts[-1]
    return Words(words.hashes[:count], words.is_new[:count], words.starts)


def shingles_of(paragraphs: Sequence[str]) -> list[set[int]]:
    """Return the hashes of each paragraph's runs of `SHINGLE` words."""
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
def _hash_words(
    data: Array, lengths: Array, last_seen_in: Array, hashes: Array, is_new: Array, starts: Array
) -> None:
    """Fill the fields of `Words`. `last_seen_in` holds the last paragraph with each stem."""
    position = count = 0
    for row in range(len(lengths)):
        word = stem = previous = letters = 0
        for at in range(position, position + lengths[row] + 1):
            byte = data[at]
            letter = byte | _CASE_BIT
            if _LOWER_A <= letter <= _LOWER_Z or byte >= _FIRST_BEYOND_ASCII:
                word = (word + letter) * _PRIME & 0xFFFFFFFF
                letters += 1
                stem = word if letters <= _STEM else stem
                continue
            if letters:
                hashes[count, 0] = word
                hashes[count, 1] = ~stem
                hashes[count, 2] = ((previous ^ previous >> 15) * 31 + word + 1) * _PRIME
                slot = (stem ^ stem >> 16) & (_STEM_SLOTS - 1)
                is_new[count] = last_seen_in[slot] != row
                last_seen_in[slot] = row
                count += 1
                previous, word, letters = word, 0, 0
            if (byte == _FULL_STOP) | (byte == _QUESTION_MARK) | (byte == _COLON):
                previous = 0  # so that a pair can tell that a word opens a sentence
        position += lengths[row] + 1
        starts[row + 1] = count
