"""The habits in which two passages differ more than the parts of one writer's text usually do."""

import json
import re
from bisect import bisect
from functools import cache
from math import log
from pathlib import Path
from typing import Any, NamedTuple

from scd_ray.documents.sentences import sentences_in
from scd_ray.report.habits import HABITS, SENTENCES, Counts, count_habits

USUAL_GAPS = Path(__file__).with_name("usual_gaps.json")
LONGEST_SIDE = 6000  # characters
LENGTHS = (60, 120, 250, 500)  # words on the shorter side, between the bands of like length
# "One in so many" single-author documents. A narrow habit must be rarer, since there are many.
RARITIES = (100, 200, 500, 1000)
_LEAST_RARITY_IF_BROAD, _LEAST_RARITY = 100, 200
_FEWEST = 4  # uses, on the side that has more
_LEAST_RATIO = 1.25
_SHOWN, _CONTEXT = 4, 30


class Example(NamedTuple):
    side: str  # "before" or "after"
    lead: str
    match: str
    follow: str


class Difference(NamedTuple):
    sentence: str
    rarity: int  # one single-author document in so many has such a gap
    examples: list[Example]


class Contrast(NamedTuple):
    words: tuple[int, int]
    differences: list[Difference]


def contrast(before: list[str], after: list[str]) -> Contrast:
    """Take the paragraphs of each side, with plain quotes and single spaces."""
    sides = {"before": before, "after": after}
    one, other = count_habits(before), count_habits(after)
    usual = _usual_gaps()[length_band(one, other)]
    patterns = {habit.name: habit.pattern for habit in HABITS}
    broad = {SENTENCES, *(habit.name for habit in HABITS if habit.is_broad)}
    found = []
    for name, gap in gaps(one, other).items():
        passed = [
            rarity
            for rarity, usual_gap in zip(RARITIES, usual[name], strict=True)
            if gap > usual_gap
        ]
        if passed and passed[-1] >= (_LEAST_RARITY_IF_BROAD if name in broad else _LEAST_RARITY):
            if name == SENTENCES:
                sentence, examples = _sentence_lengths(one, other), _middling_sentences(sides)
            else:
                sentence, examples = _rates(name, one, other), _uses(patterns[name], sides)
            found.append((passed[-1], gap, Difference(sentence, passed[-1], examples)))
    return Contrast((one.words, other.words), [d for *_, d in sorted(found, reverse=True)[:_SHOWN]])


def gaps(one: Counts, other: Counts) -> dict[str, float]:
    """Give each habit's G statistic, or 0 where the uses are too few or too alike to remark on."""
    found = {}
    for name in one.habits:
        counts, sizes = (one.habits[name], other.habits[name]), (one.words, other.words)
        (low, _), (high, uses) = sorted(
            (n / size, n) for n, size in zip(counts, sizes, strict=True)
        )
        rate = sum(counts) / sum(sizes)
        terms = (n * log(n / (rate * size)) for n, size in zip(counts, sizes, strict=True) if n)
        found[name] = 2 * sum(terms) if uses >= _FEWEST and high >= _LEAST_RATIO * low else 0.0
    return found


def length_band(one: Counts, other: Counts) -> int:
    return bisect(LENGTHS, min(one.words, other.words))


@cache
def _usual_gaps() -> Any:
    """For each band of length and each habit, the gap that goes with each of `RARITIES`."""
    return json.loads(USUAL_GAPS.read_text(encoding="utf-8"))


def _rates(name: str, before: Counts, after: Counts) -> str:
    was, now = (counts.habits[name] / counts.words for counts in (before, after))
    degree = "far " * (max(was, now) >= 2 * min(was, now)) + ("more" if now > was else "fewer")
    return (
        f"{degree.capitalize()} {name} after the change: {after.habits[name]:,} in "
        f"{after.words:,} words, against {before.habits[name]:,} in {before.words:,} before."
    )


def _sentence_lengths(before: Counts, after: Counts) -> str:
    was, now = (counts.words / counts.habits[SENTENCES] for counts in (before, after))
    return (
        f"{'Longer' if now > was else 'Shorter'} sentences after the change: {now:.0f} words on "
        f"average, against {was:.0f} before."
    )


def _uses(pattern: re.Pattern[str], sides: dict[str, list[str]]) -> list[Example]:
    """Give the middle use on each side that has any."""
    found = {
        side: [m for text in texts for m in pattern.finditer(text)] for side, texts in sides.items()
    }
    return [_in_context(side, uses[len(uses) // 2]) for side, uses in found.items() if uses]


def _middling_sentences(sides: dict[str, list[str]]) -> list[Example]:
    examples = []
    for side, texts in sides.items():
        sentences = sorted((s for text in texts for s in sentences_in(text)), key=len) or [""]
        middle = sentences[len(sentences) // 2]
        examples.append(Example(side, middle[:400] + "\u2026" * (len(middle) > 400), "", ""))
    return examples


def _in_context(side: str, match: re.Match[str]) -> Example:
    text, (start, end) = match.string, match.span()
    lead, follow = text[max(0, start - _CONTEXT) : start], text[end : end + _CONTEXT]
    return Example(
        side,
        "\u2026" + lead.partition(" ")[2] if start > _CONTEXT else lead,
        match[0],
        follow.rpartition(" ")[0] + "\u2026" if end + _CONTEXT < len(text) else follow,
    )
