"""Cut paragraphs into hashed n-grams, a whole batch in one compiled pass.

A gram is 32 bits: 28 of hash, and four for its view, which is the kind of n-gram that it is.
Saved models depend on every detail of the hashes: a change needs a new model format.
"""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from scd_ray.arrays import Array
from scd_ray.compiled import compiled, inlined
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
_HASH_BITS = (1 << VIEW_SHIFT) - 1
_MULTIPLIER = np.uint64(0x2545F4914F6CDD1D)

MEASURES = 6
(
    WORD_COUNT,
    CHARACTER_COUNT,
    MEAN_SENTENCE_LENGTH,  # in words
    LONGEST_SENTENCE,
    MEAN_WORD_LENGTH,
    TYPE_TOKEN_RATIO,
) = range(MEASURES)

# The kinds of character. From _DIGIT on, they make up words.
_MARK, _SPACE, _DIGIT, _LOWER, _UPPER = range(5)
# How a word is capitalised.
_LOWER_CASE, _TITLE_CASE, _UPPER_CASE, _MIXED_CASE, _NUMBER, _WITH_DIGITS = range(1, 7)
# Each kind of habit has its own range of codes, which begins here.
_CLASS_CODES, _WORD_LENGTH_CODES, _SENTENCE_LENGTH_CODES = 100, 200, 400
# The HABIT gram of a word that opens a sentence or is not in lower case, as saved models have it.
_OPENER_OR_NOT_LOWER_CASE = 0x9FFFC000
_LONGEST_WORD_CODED, _SHORTEST_WITH_SUFFIX = 12, 5  # letters
_SENTENCE_BAND, _LAST_SENTENCE_BAND = 6, 8  # sentence lengths are coded in bands of six words
_TYPE_SLOTS = 1024  # distinct words are counted by their hashes' low bits
_MOST_GRAMS_A_CHARACTER = 12
_APOSTROPHE, _CURLY_APOSTROPHE = ord("'"), 0x2019
_FULL_STOP, _EXCLAMATION_MARK, _QUESTION_MARK = map(ord, ".!?")


def _kind_of(character: str) -> int:
    if character.isupper():
        return _UPPER
    if character.isalpha():
        return _LOWER
    if character.isdigit():
        return _DIGIT
    return _SPACE if character.isspace() else _MARK


# Latin, Greek and Cyrillic. Every later character is a mark, as the last of these is.
_ALPHABETIC = [chr(code) for code in range(0x531)]
_KINDS = np.array([_kind_of(character) for character in _ALPHABETIC], np.uint8)
_LOWERED = np.array([ord(character.lower()[0]) for character in _ALPHABETIC], np.uint32)


class Grams(NamedTuple):
    """The grams of some paragraphs, one paragraph after another."""

    values: Array  # (grams,)
    starts: Array  # (paragraphs + 1,): where each paragraph's grams begin; CHARACTERS are first
    character_ends: Array  # (paragraphs,): where its other views begin
    words: Array  # (words,): the grams of the WORD view, again by themselves
    word_starts: Array  # (paragraphs + 1,)
    measures: Array  # (paragraphs, MEASURES)


def hash_ngrams(paragraphs: Sequence[str]) -> Grams:
    """Hash the n-grams of each paragraph in every view, and measure its lengths."""
    return _hash_with(paragraphs, *_lexicon())


def views_of(grams: Array) -> Array:
    """Return the view that each gram belongs to."""
    return grams >> VIEW_SHIFT


@cache
def _lexicon() -> tuple[Array, Array]:
    """Return an index of the lexicon's words, and the number of each one's class."""
    words = [word for members in WORD_CLASSES.values() for word in members]
    classes = np.repeat(np.arange(len(WORD_CLASSES)), [len(m) for m in WORD_CLASSES.values()])
    empty_index = index_of(np.zeros(0, np.uint32))
    return index_of(_hash_with(words, empty_index, classes).words), classes


def _hash_with(paragraphs: Sequence[str], lexicon: Array, classes: Array) -> Grams:
    text = np.frombuffer("".join(paragraphs).encode("utf-32-le", "surrogatepass"), np.uint32)
    bounds = np.cumsum([0, *map(len, paragraphs)])
    grams = Grams(
        # Pages of these buffers that are never written cost no memory.
        values=np.empty(_MOST_GRAMS_A_CHARACTER * len(text) + 8 * len(bounds), np.uint32),
        starts=np.zeros(len(bounds), np.int64),
        character_ends=np.zeros(len(paragraphs), np.int64),
        words=np.empty(len(text), np.uint32),
        word_starts=np.zeros(len(bounds), np.int64),
        measures=np.zeros((len(paragraphs), MEASURES), np.float32),
    )
    _hash_paragraphs(text, bounds, lexicon, classes, np.full(_TYPE_SLOTS, -1), *grams)
    return grams._replace(
        values=grams.values[: grams.starts[-1]], words=grams.words[: grams.word_starts[-1]]
    )


@compiled
def _hash_paragraphs(
    text: Array,
    bounds: Array,
    lexicon: Array,
    classes: Array,
    last_seen_in: Array,
    out: Array,
    starts: Array,
    character_ends: Array,
    words: Array,
    word_starts: Array,
    measures: Array,
) -> None:
    """Fill the fields of `Grams`. `last_seen_in` holds the last paragraph with each word type."""
    for row in range(len(measures)):
        paragraph = text[bounds[row] : bounds[row + 1]]
        character_ends[row] = _hash_characters(paragraph, out, starts[row])
        at = _hash_shapes(paragraph, out, character_ends[row])

        position = previous = last_frame = frame_before = 0
        word_count = letters = types = sentences = sentence_length = longest_sentence = 0
        while position < len(paragraph):
            start = position
            character = typed = lowered = frame = int(np.int64(paragraph[start]))
            position += 1
            if _kind(character) == _SPACE:
                continue
            if _kind(character) != _MARK:
                position, typed, lowered, suffix, case = _read_word(paragraph, start)
                length, is_opener = position - start, sentence_length == 0
                at = _put(out, at, WORD, lowered)
                words[word_starts[row] + word_count] = out[at - 1]
                entry = find(lexicon, out[at - 1])
                if entry >= 0:
                    frame = lowered
                    at = _put_signed(out, at, HABIT, _CLASS_CODES + classes[entry])
                else:
                    frame = case
                    code = _WORD_LENGTH_CODES + min(length, _LONGEST_WORD_CODED)
                    at = _put_signed(out, at, HABIT, code)
                    if length >= _SHORTEST_WITH_SUFFIX:
                        at = _put(out, at, SUFFIX, suffix)
                if case != _LOWER_CASE or is_opener:
                    out[at] = _OPENER_OR_NOT_LOWER_CASE
                    at += 1
                if is_opener:
                    at = _put(out, at, OPENER, typed)
                types += last_seen_in[lowered & (_TYPE_SLOTS - 1)] != row
                last_seen_in[lowered & (_TYPE_SLOTS - 1)] = row
                word_count += 1
                letters += length
                sentence_length += 1
            at = _put(out, at, TOKEN, typed)
            at = _put(out, at, TOKEN_PAIR, _mix(_mix(0, previous), lowered))
            at = _put(out, at, FRAME_PAIR, _mix(_mix(0, last_frame), frame))
            at = _put(out, at, FRAME_TRIPLE, _mix(_mix(_mix(0, frame_before), last_frame), frame))
            previous, frame_before, last_frame = lowered, last_frame, frame
            if sentence_length and _ends_sentence(paragraph, character, position):
                band = min(sentence_length // _SENTENCE_BAND, _LAST_SENTENCE_BAND)
                at = _put_signed(out, at, HABIT, _SENTENCE_LENGTH_CODES + band)
                sentences += 1
                longest_sentence = max(longest_sentence, sentence_length)
                sentence_length = 0

        starts[row + 1] = at
        word_starts[row + 1] = word_starts[row] + word_count
        measures[row, WORD_COUNT] = word_count
        measures[row, CHARACTER_COUNT] = len(paragraph)
        measures[row, MEAN_SENTENCE_LENGTH] = word_count / max(sentences, 1)
        measures[row, LONGEST_SENTENCE] = longest_sentence
        measures[row, MEAN_WORD_LENGTH] = letters / max(word_count, 1)
        measures[row, TYPE_TOKEN_RATIO] = types / max(word_count, 1)


@inlined
def _hash_characters(text: Array, out: Array, at: int) -> int:
    """Write the CHARACTERS grams from `at` on, and return where they end."""
    recent = 0  # the last four characters, 16 bits each
    for position in range(len(text) + 1):
        character = text[position] if position < len(text) else 0
        recent = recent << 16 | character & 0xFFFF
        at = _put_signed(out, at, CHARACTERS, _mix_signed(recent >> 32, recent << 7))
    return at


@inlined
def _hash_shapes(text: Array, out: Array, at: int) -> int:
    """Write the last four shapes wherever the shape changes, and the last two at each mark."""
    recent = 0  # the last four shapes, 16 bits each
    for position in range(len(text) + 1):
        character = text[position] if position < len(text) else 0
        kind = _kind(character)
        shape = kind if kind >= _DIGIT else character & 0xFFFF
        # Without a branch, which could not be predicted: a gram that is not due is overwritten.
        is_due = (kind < _DIGIT) | (shape != recent & 0xFFFF)
        recent = recent << 16 * is_due | shape
        _put_signed(out, at, SHAPE, _mix_signed(recent >> 32, recent << 7))
        at += is_due
        if kind == _MARK:
            at = _put(out, at, SHAPE, recent & 0xFFFFFFFF)
    return at


@inlined
def _read_word(text: Array, start: int) -> tuple[int, int, int, int, int]:
    """Return a word's end, its hashes as typed and in lower case, its suffix, and its case."""
    end = start
    typed = lowered = suffix = capitals = digits = 0
    while end < len(text):
        character = int(np.int64(text[end]))
        kind = _kind(character)
        if kind >= _DIGIT:
            letter = int(np.int64(_LOWERED[character]))
        elif _is_inner_apostrophe(text, end):
            letter = _APOSTROPHE
        else:
            break
        typed, lowered = _mix(typed, character), _mix(lowered, letter)
        suffix = (suffix << 16 | letter) & 0xFFFFFFFFFFFF  # the last three letters
        capitals += kind == _UPPER
        digits += kind == _DIGIT
        end += 1
    if digits:
        case = _NUMBER if digits == end - start else _WITH_DIGITS
    elif capitals == 0:
        case = _LOWER_CASE
    elif capitals == 1 and _kind(text[start]) == _UPPER:
        case = _TITLE_CASE
    else:
        case = _UPPER_CASE if capitals == end - start else _MIXED_CASE
    return end, typed, lowered, suffix, case


@inlined
def _is_inner_apostrophe(text: Array, at: int) -> bool:
    is_apostrophe = (text[at] == _APOSTROPHE) | (text[at] == _CURLY_APOSTROPHE)
    return bool(is_apostrophe and at + 1 < len(text) and _kind(text[at + 1]) >= _LOWER)


@inlined
def _ends_sentence(text: Array, token: int, end: int) -> bool:
    """Tell whether a token is the text's last, or is a stop that no letter or digit follows."""
    is_stop = (token == _FULL_STOP) | (token == _EXCLAMATION_MARK) | (token == _QUESTION_MARK)
    return end == len(text) or (is_stop and _kind(text[end]) < _DIGIT)


@inlined
def _kind(character: int) -> int:
    # Signed, as everywhere here: Numba makes a float of a variable that mixes signed and unsigned.
    return int(np.int64(_KINDS[min(character, len(_KINDS) - 1)]))


@inlined
def _multiplied(state: int, value: int) -> int:
    # Unsigned, since compiled code may do anything when a signed product overflows.
    return int(np.int64(np.uint64(state ^ value) * _MULTIPLIER + np.uint64(1)))


@inlined
def _mix(state: int, value: int) -> int:
    """Hash a value into a state."""
    product = _multiplied(state, value)
    return product ^ (product >> 29 & (1 << 35) - 1)


@inlined
def _mix_signed(state: int, value: int) -> int:
    """Do as `_mix`, with a shift that keeps the sign. The model format fixes each view's choice."""
    product = _multiplied(state, value)
    return product ^ (product >> 29)


@inlined
def _put(out: Array, at: int, view: int, state: int) -> int:
    """Write one gram, and return the place for the next."""
    out[at] = view << VIEW_SHIFT | _mix(state, view) >> 20 & _HASH_BITS
    return at + 1


@inlined
def _put_signed(out: Array, at: int, view: int, state: int) -> int:
    out[at] = view << VIEW_SHIFT | _mix_signed(state, view) >> 20 & _HASH_BITS
    return at + 1
