"""Measure the three kinds of evidence of several authors, before any calibration."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from scd_ray.arrays import Array
from scd_ray.features.extractor import ParagraphFeatures
from scd_ray.models.allpairs.inputs import network_inputs
from scd_ray.models.allpairs.windows import Forward, score_windows, window_starts
from scd_ray.models.general.blocks import CHUNK, FEWEST_CHUNKS, block_score, chunks_of
from scd_ray.models.general.style_inputs import style_inputs, style_rows

# The kinds of evidence. The first two come from networks, which see a window at a time.
COHESION, STYLE, BLOCKS = range(3)
NETWORKS = (COHESION, STYLE)
_STYLE_PAIRS_AT_ONCE = 4000  # its arrays hold paragraphs, not pairs, so more fit in the cache


class Window(NamedTuple):
    """What the two networks say of one window of a document."""

    start: int  # its first paragraph in the document
    scores: Array  # (networks,): logits of several authors
    logits: Array  # (networks, paragraphs, paragraphs): for the same author


class Measurements(NamedTuple):
    """The uncalibrated evidence for some documents."""

    scores: Array  # (documents, kinds); minus infinity for a text too short for blocks
    sizes: Array  # (documents, kinds): paragraphs for the networks, characters for the blocks
    windows: list[list[Window]]  # each document's


@dataclass(frozen=True)
class Detectors:
    """The two networks, and the number of paragraphs that they see together."""

    cohesion: Forward
    style: Forward
    window: int

    def measure(self, features: ParagraphFeatures, documents: Sequence[Array]) -> Measurements:
        """Measure each kind of evidence in documents that are given as row numbers."""
        assert features.styles
        starts = [window_starts(len(rows), self.window)[0] for rows in documents]
        spans = [
            rows[start : start + self.window]
            for rows, own in zip(documents, starts, strict=True)
            for start in own
        ]
        window_scores, logits = self.score(features, spans)
        firsts = [0, *accumulate(map(len, starts))][:-1]
        scores = np.full((len(documents), 3), -np.inf)
        scores[:, NETWORKS] = np.maximum.reduceat(window_scores, firsts)

        vectors, weights = features.styles.author_vectors, features.styles.weights
        lengths = np.array([len(rows) for rows in documents])
        ordered = weights[np.concatenate(documents)].astype(np.float64)
        characters = np.add.reduceat(ordered, np.cumsum(lengths) - lengths)
        for number in np.flatnonzero(characters >= FEWEST_CHUNKS * CHUNK).tolist():
            rows = documents[number]
            scores[number, BLOCKS] = block_score(chunks_of(vectors[rows], weights[rows]).vectors)
        windows = [
            [Window(start, window_scores[n], logits[n]) for n, start in enumerate(own, first)]
            for first, own in zip(firsts, starts, strict=True)
        ]
        return Measurements(scores, np.column_stack([lengths, lengths, characters]), windows)

    def score(
        self, features: ParagraphFeatures, windows: Sequence[Array]
    ) -> tuple[Array, dict[int, Array]]:
        """Return (windows, networks) logits of several authors, and each window's pair logits."""
        assert features.styles
        styles = partial(style_inputs, style_rows(features.styles))
        scores = np.zeros((len(windows), len(NETWORKS)))
        logits: dict[int, Array] = {}
        for cohesion, style in zip(
            score_windows(self.cohesion, partial(network_inputs, features), windows),
            score_windows(self.style, styles, windows, _STYLE_PAIRS_AT_ONCE),
            strict=True,
        ):
            scores[style.numbers] = np.column_stack([cohesion.scores, style.scores])
            both = np.stack([cohesion.logits, style.logits], axis=1)
            logits.update(zip(style.numbers, both, strict=True))
        return scores, logits


def cohesion_breaks(windows: Sequence[Window], length: int) -> Array:
    """Return each boundary's logit of a break, averaged over the windows that hold it."""
    total, count = np.zeros(length - 1), np.zeros(length - 1)
    for window in windows:
        breaks = -np.diagonal(window.logits[COHESION], 1)
        total[window.start : window.start + len(breaks)] += breaks
        count[window.start : window.start + len(breaks)] += 1
    return total / count
