"""What a report draws: the changes along a document, its parts, and the map of all pairs."""

import math
from itertools import accumulate, count, pairwise
from typing import Any

import numpy as np

from scd_ray.models.analysis import Analysis
from scd_ray.models.model import Model
from scd_ray.report.wording import runs_of

COLORS = 6  # as in the style sheet
_MAP_SIDE = 48  # a longer document's map shows a sample of its paragraphs
_MOST_BARS, _MOST_TICKS, _MOST_LANES = 200, 8, 14
# Greys, since colours stand for authors.
_RAMP = np.array([(246, 248, 250), (186, 194, 205), (104, 117, 135), (28, 36, 48)])


def author_colors(authors: list[int]) -> dict[int, int]:
    """Give each author a colour that none of their neighbours has, as far as the colours last."""
    neighbours: dict[int, set[int]] = {author: set() for author in authors}
    for one, other in pairwise(run.author for run in runs_of(authors)):
        neighbours[one].add(other)
        neighbours[other].add(one)
    colors: dict[int, int] = {}
    for author, others in neighbours.items():
        taken = {colors.get(other) for other in others}
        options = [(author + step) % COLORS for step in range(COLORS)]
        colors[author] = next((color for color in options if color not in taken), options[0])
    return colors


def bars(analysis: Analysis) -> list[dict[str, Any]]:
    """Give one for each boundary, or in a long document for the likeliest of each stretch."""
    chances, changes = analysis.change_probabilities, analysis.changes
    stretches = np.array_split(np.arange(len(chances)), min(len(chances), _MOST_BARS))
    likeliest = [
        int(max(stretch, key=lambda gap: (changes[gap], chances[gap]))) for stretch in stretches
    ]
    return [
        {"paragraph": gap + 2, "chance": chances[gap], "placed": changes[gap]} for gap in likeliest
    ]


def ticks(last: int, most: int = _MOST_TICKS) -> range:
    """Give round numbers up to the last, few enough to fit a phone's width."""
    steps = (factor * 10**power for power in count() for factor in (1, 2, 5))
    step = next(step for step in steps if last / step <= most)
    return range(step, last + 1, step)


def lanes(analysis: Analysis) -> dict[str, Any]:
    """Lay each author's parts along the document's words. The last lane may hold many authors."""
    positions = [0, *accumulate(len(text.split()) for text in analysis.paragraphs)]
    total, last_author = max(1, positions[-1]), max(analysis.paragraph_authors)
    rows: list[list[dict[str, Any]]] = [[] for _ in range(min(last_author, _MOST_LANES))]
    for run in runs_of(analysis.paragraph_authors):
        start, end = positions[run.first - 1] / total, positions[run.last] / total
        rows[min(run.author, _MOST_LANES) - 1].append({"run": run, "start": start, "end": end})
    names = [f"Author {number}" for number in range(1, len(rows) + 1)]
    if last_author > _MOST_LANES:
        names[-1] = f"{_MOST_LANES} to {last_author}"
    return {"rows": list(zip(names, rows, strict=True)), "words": total, "ticks": ticks(total, 4)}


def heat_map(analysis: Analysis, prose: list[int], model: Model) -> dict[str, Any]:
    shown = prose
    if len(prose) > _MAP_SIDE:
        # Some of every author, then an even spread.
        firsts = {analysis.paragraph_authors[at]: at for at in reversed(prose)}
        chosen = set(sorted(firsts.values())[: _MAP_SIDE // 3])
        spread = np.linspace(0, len(prose) - 1, _MAP_SIDE - len(chosen)).astype(int)
        shown = sorted(chosen | {prose[at] for at in spread})
    strengths = model.compare([analysis.paragraphs[at] for at in shown])
    return {
        "numbers": [at + 1 for at in shown],
        "label_every": math.ceil(len(shown) / (12 if shown[-1] < 99 else 6)),
        "rows": [_greys(row) for row in strengths],
        "ramp": ", ".join(_greys(np.linspace(0, 1, len(_RAMP)))),
        "is_sample": len(shown) < len(prose),
    }


def _greys(strengths: np.ndarray) -> list[str]:
    stops = np.linspace(0, 1, len(_RAMP))
    channels = np.array([np.interp(strengths, stops, channel) for channel in _RAMP.T])
    return [f"#{bytes(color).hex()}" for color in channels.T.round().astype(np.uint8)]
