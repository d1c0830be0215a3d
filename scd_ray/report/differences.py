"""Find the habits in which two passages differ more than parts of one writer's text usually do."""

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
LONGEST_SIDE = 6000  # characters of each passage that are compared
BAND_EDGES = (60, 120, 250, 500)  # words in the shorter passage, which part the bands of length
# A gap has rarity N if only one single-author document in N shows so large a one.
RARITIES = (100, 200, 500, 1000)
# To be shown, a narrow habit's gap must be rarer, since so many of them are counted.
_LEAST_RARITY_IF_BROAD = 100
_LEAST_RARITY_IF_NARROW = 200
_BROAD_HABITS = {SENTENCES, *(habit.name for habit in HABITS if habit.is_broad)}
_PATTERNS = {habit.name: habit.pattern for habit in HABITS}
_FEWEST_USES = 4  # in the passage with the higher rate
_LEAST_RATIO = 1.25  # of the higher rate to the lower
_MOST_DIFFERENCES = 4
_CONTEXT = 30  # characters on each side of an example
_LONGEST_SENTENCE_SHOWN = 400  # characters


class Example(NamedTuple):
    """One use of a habit, with the text that leads up to it and follows it."""

    side: str  # "before" or "after"
    lead: str
    match: str
    follow: str


class Difference(NamedTuple):
    """A habit in which two passages differ, told in a sentence and shown in examples."""

    sentence: str
    rarity: int  # one single-author document in so many has such a gap
    examples: list[Example]


class Contrast(NamedTuple):
    """How the passages before and after a change differ, with the rarest difference first."""

    words_before: int
    words_after: int
    differences: list[Difference]


def contrast(before: list[str], after: list[str]) -> Contrast:
    """Find the habits that differ most between two lists of normalised paragraphs."""
    sides = {"before": before, "after": after}
    counts_before, counts_after = count_habits(before), count_habits(after)
    usual_gaps = _usual_gaps()[length_band(counts_before, counts_after)]
    ranked = []
    for name, gap in gaps(counts_before, counts_after).items():
        rarity = _rarity(gap, usual_gaps[name])
        if rarity < (_LEAST_RARITY_IF_BROAD if name in _BROAD_HABITS else _LEAST_RARITY_IF_NARROW):
            continue
        if name == SENTENCES:
            sentence = _describe_sentence_lengths(counts_before, counts_after)
            examples = _median_sentences(sides)
        else:
            sentence = _describe_rates(name, counts_before, counts_after)
            examples = _example_uses(_PATTERNS[name], sides)
        ranked.append((rarity, gap, Difference(sentence, rarity, examples)))
    ranked.sort(reverse=True)
    differences = [difference for _, _, difference in ranked[:_MOST_DIFFERENCES]]
    return Contrast(counts_before.words, counts_after.words, differences)


def gaps(one: Counts, other: Counts) -> dict[str, float]:
    """Return each habit's gap between two passages, which is the G statistic of its counts.

    It is 0 where the uses are too few, or the rates too alike, to remark on.
    """
    return {name: _gap(name, one, other) for name in one.habits}


def length_band(one: Counts, other: Counts) -> int:
    """Return the index of the band of `LENGTHS` that the shorter passage falls in."""
    return bisect(BAND_EDGES, min(one.words, other.words))


def _gap(name: str, one: Counts, other: Counts) -> float:
    """Return the G statistic of one habit's counts, against the rate of both passages together."""
    lower, higher = sorted((one, other), key=lambda counts: counts.rate(name))
    if higher.habits[name] < _FEWEST_USES or higher.rate(name) < _LEAST_RATIO * lower.rate(name):
        return 0.0
    pooled_rate = (one.habits[name] + other.habits[name]) / (one.words + other.words)
    return 2 * sum(
        uses * log(uses / (pooled_rate * counts.words))
        for counts in (one, other)
        if (uses := counts.habits[name])
    )


def _rarity(gap: float, usual_gaps: list[float]) -> int:
    """Return the highest of `RARITIES` whose usual gap is exceeded, or 0 if none is."""
    rarities = zip(RARITIES, usual_gaps, strict=True)
    return max((rarity for rarity, usual_gap in rarities if gap > usual_gap), default=0)


@cache
def _usual_gaps() -> Any:
    """Load, for each band of length and each habit, the gap that goes with each of `RARITIES`."""
    return json.loads(USUAL_GAPS.read_text(encoding="utf-8"))


def _describe_rates(name: str, before: Counts, after: Counts) -> str:
    was, now = before.rate(name), after.rate(name)
    degree = "more" if now > was else "fewer"
    if max(was, now) >= 2 * min(was, now):
        degree = f"far {degree}"
    return (
        f"{degree.capitalize()} {name} after the change: {after.habits[name]:,} in "
        f"{after.words:,} words, against {before.habits[name]:,} in {before.words:,} before."
    )


def _describe_sentence_lengths(before: Counts, after: Counts) -> str:
    was, now = (counts.words / counts.habits[SENTENCES] for counts in (before, after))
    return (
        f"{'Longer' if now > was else 'Shorter'} sentences after the change: {now:.0f} words on "
        f"average, against {was:.0f} before."
    )


def _example_uses(pattern: re.Pattern[str], sides: dict[str, list[str]]) -> list[Example]:
    """Return the middle use of a habit on each side that has any."""
    examples = []
    for side, texts in sides.items():
        if uses := [match for text in texts for match in pattern.finditer(text)]:
            examples.append(_in_context(side, uses[len(uses) // 2]))
    return examples


def _median_sentences(sides: dict[str, list[str]]) -> list[Example]:
    """Return each side's sentence of median length."""
    examples = []
    for side, texts in sides.items():
        sentences = sorted((s for text in texts for s in sentences_in(text)), key=len) or [""]
        median = sentences[len(sentences) // 2]
        if len(median) > _LONGEST_SENTENCE_SHOWN:
            median = median[:_LONGEST_SENTENCE_SHOWN] + "\u2026"
        examples.append(Example(side, lead=median, match="", follow=""))
    return examples


def _in_context(side: str, match: re.Match[str]) -> Example:
    """Make an example of a match, with the whole words that stand near it."""
    text = match.string
    start, end = match.span()
    lead = text[max(0, start - _CONTEXT) : start]
    if start > _CONTEXT:
        lead = "\u2026" + lead.partition(" ")[2]
    follow = text[end : end + _CONTEXT]
    if end + _CONTEXT < len(text):
        follow = follow.rpartition(" ")[0] + "\u2026"
    return Example(side, lead, match[0], follow)
