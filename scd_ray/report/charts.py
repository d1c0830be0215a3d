"""Compute what a report's charts show: changes, each author's parts, and all pairs compared."""

import math
from itertools import accumulate, count, pairwise
from typing import NamedTuple

import numpy as np

from scd_ray.models.analysis import Analysis
from scd_ray.models.model import Model
from scd_ray.report.wording import Run, runs_by_level

_COLORS = 6  # as in the style sheet
_MAP_SIDE = 48  # a longer document's map shows a sample of its paragraphs
_MOST_BARS = 200
_MOST_LANES = 14
_MOST_TICKS = 8
_MOST_WORD_TICKS = 4  # fewer, since a count of words is wider
# The heat map's scale. It is grey, since colours stand for authors.
_RAMP = np.array([(246, 248, 250), (186, 194, 205), (104, 117, 135), (28, 36, 48)])


class Bar(NamedTuple):
    """The probability of a change before one paragraph, which is numbered from 1."""

    paragraph: int
    probability: float
    is_change: bool


class Segment(NamedTuple):
    """A run of one author's paragraphs, with its start and end as shares of all the words."""

    run: Run
    start: float
    end: float


class Lane(NamedTuple):
    """One row of the chart of who wrote which part."""

    name: str
    segments: list[Segment]


class LaneChart(NamedTuple):
    """The chart of who wrote which part, whose axis counts the document's words."""

    lanes: list[Lane]
    words: int
    ticks: range


class HeatMap(NamedTuple):
    """A grid that shows how much each pair of paragraphs differs."""

    numbers: list[int]  # of the paragraphs that are shown, from 1
    label_every: int
    rows: list[list[str]]  # each cell's colour
    ramp: str  # the legend's colours
    is_sample: bool  # whether some paragraphs of prose are not shown


def author_colors(authors: list[int]) -> dict[int, int]:
    """Give each author a colour that none of their neighbours has, as far as the colours last."""
    neighbours: dict[int, set[int]] = {author: set() for author in authors}
    for one, other in pairwise(run.author for run in runs_by_level(authors)):
        neighbours[one].add(other)
        neighbours[other].add(one)
    colors: dict[int, int] = {}
    for author, others in neighbours.items():
        taken = {colors.get(other) for other in others}
        options = [(author + step) % _COLORS for step in range(_COLORS)]
        colors[author] = next((color for color in options if color not in taken), options[0])
    return colors


def bars(analysis: Analysis) -> list[Bar]:
    """Return a bar for each boundary, or in a long document for the likeliest of each stretch."""
    probabilities, changes = analysis.change_probabilities, analysis.changes
    stretches = np.array_split(np.arange(len(changes)), min(len(changes), _MOST_BARS))
    boundaries = [
        int(max(stretch, key=lambda at: (changes[at], probabilities[at]))) for stretch in stretches
    ]
    # Boundary 0 lies before paragraph 2.
    return [Bar(at + 2, probabilities[at], bool(changes[at])) for at in boundaries]


def ticks(last: int, most: int = _MOST_TICKS) -> range:
    """Return round numbers up to `last` for an axis, few enough to fit a phone's width."""
    steps = (factor * 10**power for power in count() for factor in (1, 2, 5))
    step = next(step for step in steps if last / step <= most)
    return range(step, last + 1, step)


def lane_chart(analysis: Analysis) -> LaneChart:
    """Lay each author's runs along the document's words. The last lane may hold many authors."""
    positions = [0, *accumulate(len(text.split()) for text in analysis.paragraphs)]
    words = max(1, positions[-1])
    authors = max(analysis.paragraph_authors)
    names = [f"Author {number}" for number in range(1, min(authors, _MOST_LANES) + 1)]
    if authors > _MOST_LANES:
        names[-1] = f"{_MOST_LANES} to {authors}"
    lanes = [Lane(name, []) for name in names]
    for run in runs_by_level(analysis.paragraph_authors):
        segment = Segment(run, positions[run.first - 1] / words, positions[run.last] / words)
        lanes[min(run.author, _MOST_LANES) - 1].segments.append(segment)
    return LaneChart(lanes, words, ticks(words, _MOST_WORD_TICKS))


def heat_map(analysis: Analysis, prose: list[int], model: Model) -> HeatMap:
    """Have the model compare every pair of the paragraphs whose indices are in `prose`."""
    shown = prose if len(prose) <= _MAP_SIDE else _sample(prose, analysis.paragraph_authors)
    differences = model.compare([analysis.paragraphs[at] for at in shown])
    numbers = [at + 1 for at in shown]
    most_labels = 12 if numbers[-1] < 100 else 6  # three digits need more room
    return HeatMap(
        numbers=numbers,
        label_every=math.ceil(len(shown) / most_labels),
        rows=[_greys(row) for row in differences],
        ramp=", ".join(_greys(np.linspace(0, 1, len(_RAMP)))),
        is_sample=len(shown) < len(prose),
    )


def _sample(prose: list[int], authors: list[int]) -> list[int]:
    """Choose paragraphs for the heat map: each author's first, and then an even spread."""
    first_by_author = {authors[at]: at for at in reversed(prose)}
    chosen = set(sorted(first_by_author.values())[: _MAP_SIDE // 3])
    spread = np.linspace(0, len(prose) - 1, _MAP_SIDE - len(chosen)).astype(int)
    return sorted(chosen | {prose[at] for at in spread})


def _greys(values: np.ndarray) -> list[str]:
    """Return the CSS colour on the heat map's scale of each value from 0 to 1."""
    stops = np.linspace(0, 1, len(_RAMP))
    channels = np.array([np.interp(values, stops, channel) for channel in _RAMP.T])
    return [f"#{bytes(color).hex()}" for color in channels.T.round().astype(np.uint8)]
