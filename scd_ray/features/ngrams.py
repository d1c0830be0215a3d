"""Cut paragraphs into hashed n-grams, a whole batch in one compiled pass.

A gram is 32 bits: four for its view, the way of looking at the text that gave it, and 28 of hash.
Saved models depend on every detail here: a change needs a new model format.
"""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from scd_ray.arrays import Array
from scd_ray.compiled import compiled, inlined, inner
from scd_ray.features.lexicon import WORD_CLASSES
from scd_ray.features.lookup import find, index_of

VIEWS = 10
(
    WORD,  # in lower case
    TOKEN,  # a word as typed, or a mark
    TOKEN_PAIR,
    CHARACTERS,  # four in a row
    FRAME_PAIR,  # tokens, with every word outside the lexicon masked
    FRAME_TRIPLE,
    SHAPE,  # marks and spaces, with a run of letters or digits as one symbol
    SUFFIX,
    OPENER,  # the first word of a sentence
    HABIT,  # a word's class, case and length; a sentence's length
) = range(VIEWS)
VIEW_SHIFT = 28
MEASURES = 6

_MARK, _SPACE, _DIGIT, _LOWER, _UPPER = range(5)
_ALPHABETIC = [chr(code) for code in range(0x530)]  # Latin, Greek and Cyrillic
_KINDS = np.array(
    [
        _UPPER * c.isupper() or _LOWER * c.isalpha() or _DIGIT * c.isdigit() or _SPACE * c.isspace()
        for c in _ALPHABETIC
    ],
    np.uint8,
)
_LOWERED = np.array([ord(c.lower()[0]) for c in _ALPHABETIC], np.uint32)
_APOSTROPHE, _CURLY_APOSTROPHE = ord("'"), 0x2019
_SENTENCE_ENDS = (ord("."), ord("!"), ord("?"))
_MOST_GRAMS_A_CHARACTER = 12


class Grams(NamedTuple):
    values: Array  # (grams,)
    starts: Array  # (paragraphs + 1,): where each paragraph's grams begin
    measures: Array  # (paragraphs, MEASURES); the first is the number of words


def hash_ngrams(paragraphs: Sequence[str]) -> Grams:
    """Hash the n-grams of each paragraph in every view, and measure its lengths."""
    return _hash_with(paragraphs, *_lexicon())


def views_of(grams: Array) -> Array:
    return grams >> VIEW_SHIFT


@cache
def _lexicon() -> tuple[Array, Array]:
    words = [word for members in WORD_CLASSES.values() for word in members]
    classes = np.repeat(np.arange(len(WORD_CLASSES)), [len(m) for m in WORD_CLASSES.values()])
    grams = _hash_with(words, index_of(np.zeros(0, np.uint32)), classes).values
    return index_of(grams[views_of(grams) == WORD]), classes


def _hash_with(paragraphs: Sequence[str], lexicon: Array, classes: Array) -> Grams:
    text = np.frombuffer("".join(paragraphs).encode("utf-32-le", "surrogatepass"), np.uint32)
    bounds = np.cumsum([0, *map(len, paragraphs)])
    # Pages of this buffer that are never written cost no memory.
    values = np.empty(_MOST_GRAMS_A_CHARACTER * len(text) + 8 * len(bounds), np.uint32)
    starts = np.zeros(len(bounds), np.int64)
    measures = np.zeros((len(paragraphs), MEASURES), np.float32)
    _hash_paragraphs(text, bounds, lexicon, classes, values, starts, measures)
    return Grams(values[: starts[-1]], starts, measures)


@inlined
def _mix(state: int, value: int) -> int:
    state = (state ^ value) * 0x2545F4914F6CDD1D + 1
    return state ^ (state >> 29)


@inlined
def _gram(view: int, state: int) -> int:
    return view << VIEW_SHIFT | (_mix(state, view) >> 20) & ((1 << VIEW_SHIFT) - 1)


@inlined
def _put(out: Array, at: int, view: int, state: int) -> int:
    out[at] = _gram(view, state)
    return at + 1


@inlined
def _kind(character: int) -> int:
    return int(_KINDS[character]) if character < len(_KINDS) else _MARK


@compiled
def _hash_paragraphs(
    text: Array,
    bounds: Array,
    lexicon: Array,
    classes: Array,
    out: Array,
    starts: Array,
    measures: Array,
) -> None:
    for row in range(len(measures)):
        paragraph = text[bounds[row] : bounds[row + 1]]
        at = _hash_characters(paragraph, out, starts[row])
        starts[row + 1] = _hash_tokens(paragraph, lexicon, classes, out, at, measures[row])


@inner
def _hash_characters(text: Array, out: Array, at: int) -> int:
    window = 0  # the last four characters, 16 bits each
    shapes = 0  # the last four shapes, likewise
    for position in range(len(text) + 1):
        character = int(text[position]) if position < len(text) else 0
        window = window << 16 | character & 0xFFFF
        at = _put(out, at, CHARACTERS, _mix(window >> 32, window << 7))
        kind = _kind(character)
        shape = kind if kind >= _DIGIT else character & 0xFFFF
        if kind < _DIGIT or shape != shapes & 0xFFFF:
            shapes = shapes << 16 | shape
            at = _put(out, at, SHAPE, _mix(shapes >> 32, shapes << 7))
            if kind == _MARK:
                at = _put(out, at, SHAPE, shapes & 0xFFFFFFFF)
    return at


@inlined
def _read_word(text: Array, start: int) -> tuple[int, int, int, int, int]:
    """Its end, its hashes as typed and in lower case, its last three letters, and its case."""
    end, typed, lowered, suffix, capitals, digits = start, 0, 0, 0, 0, 0
    while end < len(text):
        character = int(text[end])
        kind = _kind(character)
        if kind >= _DIGIT:
            letter = int(_LOWERED[character])
        elif character in (_APOSTROPHE, _CURLY_APOSTROPHE) and (
            end + 1 < len(text) and _kind(text[end + 1]) >= _LOWER
        ):
            letter = _APOSTROPHE
        else:
            break
        typed, lowered = _mix(typed, character), _mix(lowered, letter)
        suffix = (suffix << 16 | letter) & 0xFFFFFFFFFFFF
        capitals += kind == _UPPER
        digits += kind == _DIGIT
        end += 1
    if digits:
        case = 5 if digits == end - start else 6
    elif capitals <= 1 and capitals == (_kind(text[start]) == _UPPER):
        case = 1 + capitals
    else:
        case = 3 if capitals == end - start else 4
    return end, typed, lowered, suffix, case


@inner
def _hash_tokens(
    text: Array, lexicon: Array, classes: Array, out: Array, at: int, measures: Array
) -> int:
    seen = np.zeros(1024, np.bool_)
    position = previous = frame1 = frame2 = 0
    words = letters = types = sentences = sentence = longest = 0
    while position < len(text):
        start, character = position, int(text[position])
        kind = _kind(character)
        position += 1
        if kind == _SPACE:
            continue
        typed = lowered = frame = character
        if kind != _MARK:
            position, typed, lowered, suffix, case = _read_word(text, start)
            length = position - start
            at = _put(out, at, WORD, lowered)
            entry = find(lexicon, out[at - 1])
            if entry >= 0:
                frame = lowered
                at = _put(out, at, HABIT, 100 + classes[entry])
            else:
                frame = case
                at = _put(out, at, HABIT, 200 + min(length, 12))
                if length > 4:
                    at = _put(out, at, SUFFIX, suffix)
            if case != 1 or sentence == 0:
                at = _put(out, at, HABIT, 300 + 2 * case + (sentence == 0))
            if sentence == 0:
                at = _put(out, at, OPENER, typed)
            types += not seen[lowered & 1023]
            seen[lowered & 1023] = True
            words, letters, sentence = words + 1, letters + length, sentence + 1
        at = _put(out, at, TOKEN, typed)
        at = _put(out, at, TOKEN_PAIR, _mix(_mix(0, previous), lowered))
        at = _put(out, at, FRAME_PAIR, _mix(_mix(0, frame1), frame))
        at = _put(out, at, FRAME_TRIPLE, _mix(_mix(_mix(0, frame2), frame1), frame))
        previous, frame2, frame1 = lowered, frame1, frame
        if sentence and (
            position == len(text)
            or (character in _SENTENCE_ENDS and _kind(text[position]) < _DIGIT)
        ):
            at = _put(out, at, HABIT, 400 + min(sentence // 6, 8))
            sentences, longest, sentence = sentences + 1, max(longest, sentence), 0
    measures[0] = words
    measures[1] = len(text)
    measures[2] = words / max(sentences, 1)
    measures[3] = longest
    measures[4] = letters / max(words, 1)
    measures[5] = types / max(words, 1)
    return at
