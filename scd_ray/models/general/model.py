"""The general model, ready to score."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import accumulate, chain

import numpy as np

from scd_ray.arrays import Array, by_size, sigmoid, unpack
from scd_ray.documents.document import Document
from scd_ray.errors import UsageError
from scd_ray.features.extractor import FeatureExtractor
from scd_ray.features.normalization import normalized, without_typography
from scd_ray.features.style import Styles
from scd_ray.models.allpairs.operating_point import OperatingPoint
from scd_ray.models.allpairs.windows import load_network, mean_pair_logits, pair_windows
from scd_ray.models.analysis import Baseline, Evidence, Verification
from scd_ray.models.finding import Finding
from scd_ray.models.folder import SavedModel
from scd_ray.models.general.calibration import SHARPNESS
from scd_ray.models.general.detectors import (
    BLOCKS,
    COHESION,
    NETWORKS,
    STYLE,
    Detectors,
    Window,
    cohesion_breaks,
)
from scd_ray.models.general.files import (
    CALIBRATION,
    COHESION_GRAPH,
    STYLE_GRAPH,
    TEMPLATE,
    Calibrations,
)
from scd_ray.models.general.verification import Comparer, Reference
from scd_ray.models.general.window_authors import Attribution, attribute_windows
from scd_ray.models.manifest import Manifest
from scd_ray.models.model import Model, References
from scd_ray.models.selection import Text

_SIGN_OF_PARTS = -0.3  # a flagged text whose blocks alone score above this is divided into parts


class GeneralModel(Model):
    """Flags a document on the calibrated evidence of style and cohesion, then marks its authors."""

    def __init__(self, manifest: Manifest, files: Mapping[str, bytes]) -> None:
        super().__init__(manifest)
        self.extractor = FeatureExtractor.from_files(files)
        cohesion, style = load_network(files[COHESION_GRAPH]), load_network(files[STYLE_GRAPH])
        self.detectors = Detectors(cohesion, style, manifest.settings["window"])
        self.calibrations = Calibrations.from_bytes(files[CALIBRATION])
        self.calibration = self.calibrations.changes
        if TEMPLATE in files:
            self.template = frozenset(unpack(files[TEMPLATE])["shingles"].tolist())
        self.point = OperatingPoint(**manifest.operating_point)

    def find(self, documents: list[list[str]]) -> list[Finding]:
        features = self.extractor.extract([without_typography(p) for p in chain(*documents)])
        assert features.styles
        ends = accumulate(map(len, documents))
        rows = [np.arange(end - len(own), end) for own, end in zip(documents, ends, strict=True)]
        measured = self.detectors.measure(features, rows)
        weighted = self.calibration.weighted(measured.scores, measured.sizes)
        scores = self.calibration.combine(weighted, measured.sizes)
        probabilities = self.point.probability(scores)
        # Each kind that would flag the document alone is named, or else the strongest.
        alone = self.calibration.combined.standardize(weighted, measured.sizes[:, [BLOCKS]])
        named = (alone > self.point.threshold) | (weighted == weighted.max(axis=1, keepdims=True))
        attributions = _attribute_short(measured.windows, _network_shares(weighted))

        findings = []
        for number, windows in enumerate(measured.windows):
            is_flagged = scores[number] > self.point.threshold
            if len(windows) == 1:
                found = attributions[number]
            elif is_flagged:
                has_parts = named[number, BLOCKS] or alone[number, BLOCKS] > _SIGN_OF_PARTS
                found = self._attribute_long(
                    windows, features.styles, rows[number], measured.sizes[number], has_parts
                )
            else:
                breaks = cohesion_breaks(windows, len(rows[number]))
                found = Attribution(np.zeros(len(rows[number]), np.int64), sigmoid(breaks))
            evidence = _evidence(named[number].tolist()) if is_flagged else []
            findings.append(_finding(found, probabilities[number], evidence))
        return findings

    def compare(self, paragraphs: list[str]) -> Array:
        features = self.extractor.extract([without_typography(normalized(p)) for p in paragraphs])
        windows = pair_windows(len(paragraphs), self.detectors.window)
        scores, logits = self.detectors.score(features, windows)
        shares = _network_shares(self._weighted_windows(scores, np.array([len(windows[0])] * 3)))
        mixed = [np.tensordot(shares[n], logits[n], 1) for n in range(len(windows))]
        differ = sigmoid(-mean_pair_logits(windows, mixed))
        return np.asarray(differ * (1 - np.eye(len(paragraphs))))

    def verify(self, text: Text, references: References) -> Verification:
        if isinstance(references, str | Document):
            references = [references]
        if not isinstance(references, Mapping):
            references = {f"reference {n}": other for n, other in enumerate(references, start=1)}
        known = [Reference.of(name, self.select(other)) for name, other in references.items()]
        return self.comparer().verify(self.select(text), known)

    def comparer(self, corpus_mean: Array | None = None) -> Comparer:
        """Prepare to verify, from the mean style that is nearest to the documents' genre."""
        if not self.calibrations.verifiers:
            raise UsageError("this model cannot verify: too few of its authors had several works")
        from_model, from_genre = self.calibrations.verifiers
        if corpus_mean is not None:
            baseline, mean = Baseline.CORPUS, corpus_mean
        elif self.calibrations.genre_mean:
            baseline, mean = Baseline.ADAPTED, np.array(self.calibrations.genre_mean)
        else:
            baseline, mean = Baseline.MODEL, np.zeros(1)
        verifier = from_model if baseline is Baseline.MODEL else from_genre
        if rate := self.point.false_alarm_rate:
            verifier = replace(verifier, point=verifier.point.at(rate))
        return Comparer(self.extractor, verifier, baseline, mean)

    def _weighted_windows(self, scores: Array, sizes: Array) -> Array:
        """Weigh each window's evidence as if it were the strongest in a document of these sizes."""
        no_blocks = np.column_stack([scores, np.full(len(scores), -np.inf)])
        return self.calibration.weighted(no_blocks, np.tile(sizes, (len(scores), 1)))

    def _attribute_long(
        self,
        windows: list[Window],
        styles: Styles,
        rows: Array,
        sizes: Array,
        has_parts: bool,
    ) -> Attribution:
        """Attribute a flagged document of several windows, by its parts and its passages."""
        # Imported late: SciPy and ruptures take longer to load than an essay takes to score.
        from scd_ray.models.general.long_authors import with_passages
        from scd_ray.models.general.parts import attribute_parts

        vectors, weights = styles.author_vectors[rows], styles.weights[rows]
        breaks = cohesion_breaks(windows, len(rows))
        parts = Attribution(np.zeros(len(rows), np.int64), np.zeros(len(breaks)))
        if has_parts:
            parts = attribute_parts(vectors, weights, breaks)
        weighted = self._weighted_windows(np.array([window.scores for window in windows]), sizes)
        scores = self.calibration.combine(weighted, np.tile(sizes, (len(windows), 1)))
        count = max((scores > self.point.threshold).sum(), 0 if has_parts else 1)
        surest = np.argsort(-scores, kind="stable")[:count]
        chosen = [windows[number] for number in surest]
        attributions = _attribute(chosen, _network_shares(weighted)[surest]) if chosen else []
        standing_out = [(w.start, found) for w, found in zip(chosen, attributions, strict=True)]
        return with_passages(parts, standing_out, vectors, weights, breaks)


def start_general(saved: SavedModel, command: str) -> GeneralModel:
    """Start a model for a command that no other kind can serve."""
    if saved.manifest.kind != "general":
        kind = "of an earlier design" if saved.manifest.for_real_documents else "a benchmark model"
        raise UsageError(f"{saved.name} is {kind}; {command} needs general, or one adapted from it")
    return GeneralModel(saved.manifest, saved.files)


def _attribute_short(documents: list[list[Window]], shares: Array) -> dict[int, Attribution]:
    """Attribute each document that fits in one window, and key the results by its number."""
    attributions: dict[int, Attribution] = {}
    short = np.flatnonzero([len(windows) == 1 for windows in documents])
    for members in by_size([documents[number][0].logits[COHESION] for number in short]).values():
        numbers = short[members].tolist()
        found = _attribute([documents[number][0] for number in numbers], shares[numbers])
        attributions.update(zip(numbers, found, strict=True))
    return attributions


def _attribute(windows: list[Window], shares: Array) -> list[Attribution]:
    scores = np.array([window.scores for window in windows])
    return attribute_windows(scores, np.array([window.logits for window in windows]), shares)


def _evidence(named: list[bool]) -> list[Evidence]:
    """Translate the kinds of evidence for users, who see that of the blocks as style."""
    evidence = [Evidence.STYLE] if named[STYLE] or named[BLOCKS] else []
    return [*evidence, Evidence.COHESION] if named[COHESION] else evidence


def _network_shares(weighted: Array) -> Array:
    """Weigh each network's say on the changes by its share of the evidence."""
    own = SHARPNESS * weighted[:, NETWORKS]
    return np.asarray(np.exp(own - np.logaddexp.reduce(own, axis=1, keepdims=True)))


def _finding(found: Attribution, probability: float, evidence: list[Evidence]) -> Finding:
    """Label the authors by first appearance. Without evidence, no change is marked."""
    numbers: dict[int, int] = {}
    labels = found.authors.tolist() if evidence else [0] * len(found.authors)
    authors = [numbers.setdefault(label, len(numbers) + 1) for label in labels]
    changes = (probability * found.changes).round(4).tolist()
    return Finding.of(authors, round(float(probability), 4), changes, evidence)
