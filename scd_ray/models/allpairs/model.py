"""The all-pairs model, ready to score."""

from collections.abc import Mapping
from functools import partial
from itertools import accumulate, chain, islice
from typing import NamedTuple

import numpy as np

from scd_ray.arrays import Array
from scd_ray.features.extractor import FeatureExtractor, ParagraphFeatures
from scd_ray.features.normalization import normalized
from scd_ray.models.allpairs.decoder import decode
from scd_ray.models.allpairs.inputs import network_inputs
from scd_ray.models.allpairs.operating_point import OperatingPoint, sigmoid
from scd_ray.models.allpairs.stitching import WindowDecision, stitch
from scd_ray.models.allpairs.windows import (
    WindowScores,
    load_network,
    mean_pair_logits,
    pair_windows,
    score_windows,
    window_starts,
)
from scd_ray.models.finding import Finding
from scd_ray.models.manifest import Manifest
from scd_ray.models.model import Model

_EASING = 0.7
# A window costs the cube of its size, so a text of more paragraphs than this gets small ones.
_LONG, _SMALL_WINDOW = 100, 14


class _Span(NamedTuple):
    """A document's rows of the features, and its windows."""

    rows: Array
    size: int
    starts: list[int]
    chances: float  # of a false alarm


class AllPairsModel(Model):
    def __init__(self, manifest: Manifest, files: Mapping[str, bytes]) -> None:
        super().__init__(manifest)
        self._window = int(manifest.settings["window"])
        self._long_window = min(self._window, _SMALL_WINDOW)
        self.extractor = FeatureExtractor.from_files(files)
        self.point = OperatingPoint(**manifest.operating_point)
        self.forward = load_network(files["network.onnx"])

    def find(self, documents: list[list[str]]) -> list[Finding]:
        features = self.extractor.extract(list(chain.from_iterable(documents)))
        ends = accumulate(map(len, documents))
        spans = [
            self._span(np.arange(end - len(document), end))
            for document, end in zip(documents, ends, strict=True)
        ]
        decided = iter(self._decide_windows(features, spans))
        findings = []
        for rows, _, starts, _ in spans:
            whole, *rest = islice(decided, len(starts))
            if rest:
                profiles = features.profiles[rows[0] : rows[-1] + 1]
                same_author = partial(self._same_author, features, rows)
                whole = stitch(starts, [whole, *rest], profiles, same_author)
            findings.append(finding_of(whole))
        return findings

    def compare(self, paragraphs: list[str]) -> Array:
        if self.manifest.for_real_documents:
            paragraphs = list(map(normalized, paragraphs))
        windows = pair_windows(len(paragraphs), self._window)
        logits = {
            number: own
            for batch in self._score(self.extractor.extract(paragraphs), windows)
            for number, own in zip(batch.numbers, batch.logits, strict=True)
        }
        same = mean_pair_logits(windows, [logits[number] for number in range(len(windows))])
        return np.asarray(sigmoid(-same) * (1 - np.eye(len(paragraphs))))

    def _score(self, features: ParagraphFeatures, windows: list[Array]) -> list[WindowScores]:
        return list(score_windows(self.forward, partial(network_inputs, features), windows))

    def _span(self, rows: Array) -> _Span:
        size = self._window if len(rows) <= _LONG else self._long_window
        return _Span(rows, size, *window_starts(len(rows), size))

    def _decide_windows(
        self, features: ParagraphFeatures, spans: list[_Span]
    ) -> list[WindowDecision]:
        windows = [rows[at : at + size] for rows, size, starts, _ in spans for at in starts]
        counts = np.array([len(span.starts) for span in spans])
        batches = self._score(features, windows)
        chances = np.repeat([span.chances for span in spans], counts)
        penalties = self.point.length_penalty * np.log(chances)
        scores = -penalties
        for part in batches:
            scores[part.numbers] += part.scores
        # The penalty guards the verdict. Once a document is flagged, its other changes need less.
        flagged = np.maximum.reduceat(scores, counts.cumsum() - counts) > self.point.threshold
        eased = np.repeat(flagged, counts) * _EASING * penalties
        decided: dict[int, WindowDecision] = {}
        for part in batches:
            answers = decide(
                part._replace(scores=scores[part.numbers]), self.point, eased[part.numbers]
            )
            decided.update(zip(part.numbers, answers, strict=True))
        return [decided[number] for number in range(len(windows))]

    def _same_author(
        self, features: ParagraphFeatures, rows: Array, probes: list[tuple[list[int], list[int]]]
    ) -> Array:
        windows = [rows[one + other] for one, other in probes]
        means = np.zeros(len(probes))
        for batch in self._score(features, windows):
            for number, logits in zip(batch.numbers, batch.logits, strict=True):
                split = len(probes[number][0])
                means[number] = logits[:split, split:].mean()
        return means


def decide(
    batch: WindowScores, point: OperatingPoint, easing: Array | float = 0
) -> list[WindowDecision]:
    """The verdict comes first; changes are placed only in the windows that it flags."""
    flagged = batch.scores + easing > point.threshold
    authors: Array = np.ones(batch.logits.shape[:2], np.int64)
    authors[flagged] += decode(
        batch.logits[flagged],
        batch.counts[flagged],
        point.change_threshold,
        np.array(point.label_weights, np.float64),
    )
    several, changes = point.probabilities(batch.scores, batch.logits)
    return list(
        map(WindowDecision, several.round(4).tolist(), changes.round(4).tolist(), authors.tolist())
    )


def finding_of(window: WindowDecision) -> Finding:
    return Finding.of(window.authors, window.probability, window.change_probabilities)
