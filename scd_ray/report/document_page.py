"""The report on one document."""

from itertools import groupby, pairwise
from pathlib import PurePath
from typing import Any

import numpy as np

from scd_ray.documents.document import Role
from scd_ray.features.normalization import normalized
from scd_ray.models.analysis import Analysis, Verdict
from scd_ray.models.model import Model
from scd_ray.report import wording
from scd_ray.report.habits import Contrast, contrast
from scd_ray.report.pages import render

_MAP_SIDE = 48  # a longer document's map shows a sample of its paragraphs
_MOST_BARS = 200
# Greys, since colours stand for authors.
_RAMP = np.array([(246, 248, 250), (186, 194, 205), (104, 117, 135), (28, 36, 48)])


def document_page(file: str, analysis: Analysis, model: Model) -> str:
    judged = analysis.verdict is not Verdict.INCONCLUSIVE
    prose = [at for at, role in enumerate(analysis.paragraph_roles) if role is Role.PROSE]
    contrasts = _contrasts(analysis, prose)
    paragraphs = [
        {
            "text": " ".join(text.split()),
            "author": author,
            "role": wording.ROLE_NAMES.get(role),
            "chance": chance,
            "contrast": contrasts.get(at),
        }
        for at, (text, author, role, chance) in enumerate(
            zip(
                analysis.paragraphs,
                analysis.paragraph_authors,
                analysis.paragraph_roles,
                [0, *analysis.change_probabilities],
                strict=True,
            )
        )
    ]
    charted = judged and len(prose) > 1
    return render(
        "document.html",
        name=PurePath(file).name,
        recipe=model.manifest.recipe,
        verdict=analysis.verdict,
        sentence=wording.verdict_sentence(analysis),
        probability=wording.probability_sentence(analysis, model.manifest),
        caution=wording.caution(analysis, model.manifest),
        not_judged=wording.left_out_sentence(analysis),
        judged=judged,
        paragraphs=paragraphs,
        left_out=len(paragraphs) - len(prose),
        bars=_bars(analysis) if charted else [],
        runs=_runs(analysis.paragraph_authors),
        map=_heat_map(analysis, prose, model) if charted else None,
    )


def _contrasts(analysis: Analysis, prose: list[int]) -> dict[int, Contrast]:
    """For each paragraph that follows a change, the habits of the runs that meet there."""
    starts = [at + 1 for at, change in enumerate(analysis.changes) if change]
    runs = [
        [normalized(analysis.paragraphs[at]) for at in run]
        for run in np.split(prose, np.searchsorted(prose, starts))
    ]
    return {start: contrast(*sides) for start, sides in zip(starts, pairwise(runs), strict=True)}


def _bars(analysis: Analysis) -> list[dict[str, Any]]:
    """One for each boundary, or in a long document for the likeliest of each stretch."""
    chances, changes = analysis.change_probabilities, analysis.changes
    stretches = np.array_split(np.arange(len(chances)), min(len(chances), _MOST_BARS))
    likeliest = [
        int(max(stretch, key=lambda gap: (changes[gap], chances[gap]))) for stretch in stretches
    ]
    return [
        {"paragraph": gap + 2, "chance": chances[gap], "placed": changes[gap]} for gap in likeliest
    ]


def _runs(authors: list[int]) -> list[dict[str, int]]:
    runs, start = [], 1
    for author, members in groupby(authors):
        runs.append({"author": author, "start": start, "length": (length := len(list(members)))})
        start += length
    return runs


def _heat_map(analysis: Analysis, prose: list[int], model: Model) -> dict[str, Any]:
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
        "rows": [[_colour(strength) for strength in row] for row in strengths],
        "ramp": ", ".join(map(_colour, np.linspace(0, 1, len(_RAMP)))),
        "is_sample": len(shown) < len(prose),
    }


def _colour(strength: float) -> str:
    stops = np.linspace(0, 1, len(_RAMP))
    return "#" + "".join(f"{round(np.interp(strength, stops, channel)):02x}" for channel in _RAMP.T)
