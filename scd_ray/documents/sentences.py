"""Find where sentences end. The readers and the reports share this one definition."""

import math
import re
from bisect import bisect_left
from itertools import pairwise

# Closing quotes and brackets may follow the stop, and then the marks of notes, as in .[4] or .4
_CLOSERS = r"""["'\u201d\u2019\u00bb)\]]{0,3}"""
_NOTE_MARKS = (
    r"(?:\[[\d, \u2013^-]{1,12}\]|[\u00b9\u00b2\u00b3\u2070-\u2079*]|(?<!\d\.)\d{1,3}){0,4}"
)
_STOP = rf"(?P<stop>[.!?\u2026]){_CLOSERS}{_NOTE_MARKS}"
_END = re.compile(rf"{_STOP}(?=\s+(?P<next>\S)|\s*$)")
_LINE_END = re.compile(rf"{_STOP}$")
# A full stop after these never ends a sentence: titles, initials and the like.
_NEVER_FINAL = re.compile(
    r"(?<![\w'\u2019])(?:Mrs?|Ms|Messrs|Dr|Prof|St|Mt|Rev|Hon|Gen|Col|Capt|Lt|Sgt|Sen|Rep|Gov|[Ff]igs?|"
    r"[Vv]ol|[Ee]q|[Cc]h|pp?|vs?|cf|viz|approx|e\.g|i\.e|(?<!\.)[A-HJ-Z])$"
)
# After these, or after a stop within quotes or brackets, only a capital starts a new sentence.
_MAYBE_ABBREVIATION = re.compile(
    r"(?:\b(?:etc|al|Inc|Ltd|Co|Jr|Sr|[Nn]o|ed|[A-Z][a-z]{2})|\.\w|\.)$"
)
_LOOK_BACK = 8  # characters, which hold any abbreviation
_LONGEST_ENDING = 30  # characters, which hold a stop with its closing quotes and note marks

# A paragraph is cut up if it has this many characters, and this share of its document's.
_UNBROKEN_LENGTH = 1000
_UNBROKEN_SHARE = 0.8
_PIECE_LENGTH = 500  # characters, about a paragraph's


def sentence_ends(text: str) -> list[int]:
    """Return the position after each sentence, the last included even if it lacks a stop."""
    ends = [match.end() for match in _END.finditer(text) if _is_end(match, match["next"])]
    last_end = ends[-1] if ends else 0
    if text[last_end:].strip():
        ends.append(len(text))
    return ends


def sentences_in(text: str) -> list[str]:
    """Split a text into its sentences."""
    return [text[start:end].strip() for start, end in pairwise([0, *sentence_ends(text)])]


def ends_sentence(line: str) -> bool:
    """Tell whether a line, with no trailing space, ends where a sentence does."""
    match = _LINE_END.search(line, max(0, len(line) - _LONGEST_ENDING))
    return bool(match and _is_end(match, None))


def may_end_paragraph(line: str) -> bool:
    """Tell whether a line ends as a paragraph could: with a sentence's end or a colon."""
    return line.endswith(":") or ends_sentence(line)


def unbroken_paragraph(paragraphs: list[str]) -> int | None:
    """Return the index of a long paragraph that holds nearly all of a text, if there is one."""
    lengths = list(map(len, paragraphs))
    longest = max(lengths, default=0)
    is_unbroken = longest >= _UNBROKEN_LENGTH and longest > _UNBROKEN_SHARE * sum(lengths)
    return lengths.index(longest) if is_unbroken else None


def cut_at_sentences(text: str) -> list[tuple[int, int]]:
    """Return the spans of pieces about a paragraph long. Text without stops is cut at spaces."""
    ends = sentence_ends(text)
    if len(ends) < len(text) / (3 * _PIECE_LENGTH):
        ends = [match.end() for match in re.finditer(r"\S+", text)]
    count = max(2, math.floor(len(text) / _PIECE_LENGTH))
    cuts = {ends[-1]}
    for number in range(1, count):
        wanted = number * len(text) / count
        after = bisect_left(ends, wanted)
        cuts.add(min(ends[max(0, after - 1) : after + 1], key=lambda end: abs(end - wanted)))
    pieces = ((text[start:end], end) for start, end in pairwise([0, *sorted(cuts)]))
    return [(end - len(piece.lstrip()), end) for piece, end in pieces]


def _is_end(match: re.Match[str], following: str | None) -> bool:
    """Tell whether a stop ends its sentence, given the next character that is not a space."""
    text, stop = match.string, match.start()
    start = max(0, stop - _LOOK_BACK)
    is_bare = match.end() == stop + 1  # no closing quote, bracket or note mark follows the stop
    if match["stop"] == "." and is_bare and _NEVER_FINAL.search(text, start, stop):
        return False
    if following is None or not (following.islower() or following in "(0123456789"):
        return True
    if not is_bare or match["stop"] == "\u2026":
        return False
    return not _MAYBE_ABBREVIATION.search(text, start, stop)
