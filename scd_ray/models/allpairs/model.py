"""The all-pairs model, ready to score."""

from collections.abc import Mapping
from functools import partial
from itertools import accumulate, chain, islice
from typing import NamedTuple

import numpy as np

from scd_ray.arrays import Array, sigmoid
from scd_ray.features.extractor import FeatureExtractor, ParagraphFeatures
from scd_ray.features.normalization import normalized
from scd_ray.models.allpairs.decoder import decode
from scd_ray.models.allpairs.inputs import network_inputs
from scd_ray.models.allpairs.operating_point import OperatingPoint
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

_PENALTY_WAIVED = 0.7  # the share of the length penalty, once a document is flagged
# A window costs the cube of its size, so a text of more paragraphs than this gets small ones.
_LONG, _SMALL_WINDOW = 100, 14


class _Windowed(NamedTuple):
    """A document's rows of the features, and its windows."""

    rows: Array
    size: int
    starts: list[int]
    chances: float  # of a false alarm


class AllPairsModel(Model):
    """Decides each window of a document by the network, and stitches the windows together."""

    def __init__(self, manifest: Manifest, files: Mapping[str, bytes]) -> None:
        super().__init__(manifest)
        self._window = int(manifest.settings["window"])
        self.extractor = FeatureExtractor.from_files(files)
        self.point = OperatingPoint(**manifest.operating_point)
        self.forward = load_network(files["network.onnx"])

    def find(self, documents: list[list[str]]) -> list[Finding]:
        features = self.extractor.extract(list(chain.from_iterable(documents)))
        ends = accumulate(map(len, documents))
        windowed = [
            self._windowed(np.arange(end - len(document), end))
            for document, end in zip(documents, ends, strict=True)
        ]
        decided = iter(self._decide_windows(features, windowed))
        findings = []
        for document in windowed:
            whole, *rest = islice(decided, len(document.starts))
            if rest:
                profiles = features.profiles[document.rows[0] : document.rows[-1] + 1]
                same_author = partial(self._same_author, features, document.rows)
                whole = stitch(document.starts, [whole, *rest], profiles, same_author)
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

    def _windowed(self, rows: Array) -> _Windowed:
        size = self._window if len(rows) <= _LONG else min(self._window, _SMALL_WINDOW)
        return _Windowed(rows, size, *window_starts(len(rows), size))

    def _decide_windows(
        self, features: ParagraphFeatures, windowed: list[_Windowed]
    ) -> list[WindowDecision]:
        """Decide every window of every document, in order."""
        windows = [d.rows[start : start + d.size] for d in windowed for start in d.starts]
        counts = np.array([len(document.starts) for document in windowed])
        batches = self._score(features, windows)
        chances = np.repeat([document.chances for document in windowed], counts)
        penalties = self.point.length_penalty * np.log(chances)
        scores = -penalties
        for part in batches:
            scores[part.numbers] += part.scores
        # The penalty guards the verdict. Once a document is flagged, its other changes need less.
        flagged = np.maximum.reduceat(scores, counts.cumsum() - counts) > self.point.threshold
        waived = np.repeat(flagged, counts) * _PENALTY_WAIVED * penalties
        decided: dict[int, WindowDecision] = {}
        for part in batches:
            answers = decide(
                part._replace(scores=scores[part.numbers]), self.point, waived[part.numbers]
            )
            decided.update(zip(part.numbers, answers, strict=True))
        return [decided[number] for number in range(len(windows))]

    def _same_author(
        self, features: ParagraphFeatures, rows: Array, samples: list[tuple[list[int], list[int]]]
    ) -> Array:
        """Return the mean same-author logit between each two samples of a document."""
        windows = [rows[one + other] for one, other in samples]
        means = np.zeros(len(samples))
        for batch in self._score(features, windows):
            for number, logits in zip(batch.numbers, batch.logits, strict=True):
                split = len(samples[number][0])
                means[number] = logits[:split, split:].mean()
        return means


def decide(
    batch: WindowScores, point: OperatingPoint, waived: Array | float = 0
) -> list[WindowDecision]:
    """Flag the windows that score above the threshold, and place changes in those alone."""
    flagged = batch.scores + waived > point.threshold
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
    """Take the decision on one window as the finding for a whole document."""
    return Finding.of(window.authors, window.probability, window.change_probabilities)
