"""Measure how far habits differ within one writer's text.

    python -m scd_ray.training.usual_gaps SOURCES...

The sources are folders of texts as the general recipe takes them.
"""

import json
import sys
from collections import defaultdict

import numpy as np

from scd_ray.documents.document import Document
from scd_ray.models.selection import select_prose
from scd_ray.report.differences import (
    BAND_EDGES,
    LONGEST_SIDE,
    RARITIES,
    USUAL_GAPS,
    gaps,
    length_band,
)
from scd_ray.report.habits import Counts, count_habits
from scd_ray.storage import folder_at
from scd_ray.training.general.sources import Origin, read_sources

_OF_EACH_GENRE = 800  # texts
_SPLITS = 6  # of each text


def measure(texts: list[list[str]], random: np.random.Generator) -> list[dict[str, list[float]]]:
    """Set a run of each text's paragraphs against the rest, as a report does at a change."""
    bands: list[dict[str, list[float]]] = [defaultdict(list) for _ in range(len(BAND_EDGES) + 1)]
    for paragraphs in texts:
        counts = [count_habits([text]) for text in paragraphs]
        for _ in range(_SPLITS):
            length = int(random.integers(1, len(counts) // 2 + 1))
            start = int(random.integers(len(counts) - length + 1))
            sides = (
                _total(counts[start : start + length]),
                _total(counts[:start] + counts[start + length :]),
            )
            for name, gap in gaps(*sides).items():
                bands[length_band(*sides)][name].append(gap)
    shares = 1 - 1 / np.array(RARITIES)
    return [
        {name: np.quantile(found, shares).round(2).tolist() for name, found in band.items()}
        for band in bands
    ]


def _total(counts: list[Counts]) -> Counts:
    habits = {name: sum(own.habits[name] for own in counts) for name in counts[0].habits}
    return Counts(sum(own.words for own in counts), habits)


def _sample(folders: list[str], random: np.random.Generator) -> list[list[str]]:
    genres = defaultdict(list)
    for source in (source for folder in folders for source in read_sources(folder_at(folder))):
        if source.origin is Origin.PERSON and len(source.paragraphs) > 2:
            genres[source.genre].append(source.paragraphs[:60])
    texts = []
    for members in genres.values():
        for number in random.permutation(len(members))[:_OF_EACH_GENRE]:
            prose = select_prose([Document(members[number])])[0].prose
            texts.append(
                prose[: np.searchsorted(np.cumsum(list(map(len, prose))), 2 * LONGEST_SIDE)]
            )
    return [text for text in texts if len(text) > 1]


if __name__ == "__main__":
    seeded = np.random.default_rng(0)
    USUAL_GAPS.write_text(json.dumps(measure(_sample(sys.argv[1:], seeded), seeded)) + "\n")
