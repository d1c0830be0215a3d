"""The all-pairs model, ready to score."""

from collections.abc import Mapping
from functools import partial
from itertools import accumulate, chain, combinations, islice, pairwise
from typing import NamedTuple

import numpy as np

from scd_ray.arrays import Array, unpack
from scd_ray.features.grams import cut
from scd_ray.features.vocabulary import Described, Vocabulary
from scd_ray.models.allpairs.decoder import decode
from scd_ray.models.allpairs.operating_point import OperatingPoint, sigmoid
from scd_ray.models.allpairs.stitching import Window, stitch, window_starts
from scd_ray.models.allpairs.windows import Beliefs, Forward, believe
from scd_ray.models.manifest import Manifest
from scd_ray.models.model import Finding, Model

_EASING = 0.7
# A window costs the cube of its size, so a text of more paragraphs than this gets small ones.
_LONG, _SMALL_WINDOW = 100, 14


class _Span(NamedTuple):
    """A document's rows in the pool, and its windows."""

    rows: Array
    size: int
    starts: list[int]
    chances: float  # of a false alarm


class AllPairsModel(Model):
    def __init__(self, manifest: Manifest, files: Mapping[str, bytes]) -> None:
        super().__init__(manifest)
        self._window = int(manifest.settings["window"])
        # Models of format 1 keep their answers.
        self._long_window = (
            min(self._window, _SMALL_WINDOW) if manifest.format > 1 else self._window
        )
        self.vocabulary = Vocabulary(**unpack(files["vocabulary.npz"]))
        self.point = OperatingPoint(**manifest.operating_point)
        self.forward = _runtime(files["network.onnx"])

    def find(self, documents: list[list[str]]) -> list[Finding]:
        pool = self.vocabulary.describe(cut(list(chain.from_iterable(documents))))
        ends = accumulate(map(len, documents))
        spans = [
            self._span(np.arange(end - len(document), end))
            for document, end in zip(documents, ends, strict=True)
        ]
        decided = iter(self._decide_windows(pool, spans))
        findings = []
        for rows, _, starts, _ in spans:
            whole, *rest = islice(decided, len(starts))
            if rest:
                profiles = pool.profiles[rows[0] : rows[-1] + 1]
                same_author = partial(self._same_author, pool, rows)
                whole = stitch(starts, [whole, *rest], profiles, same_author)
            findings.append(finding_of(whole))
        return findings

    def compare(self, paragraphs: list[str]) -> Array:
        count = len(paragraphs)
        blocks = np.array_split(np.arange(count), max(2, -(-count // (self._window // 2))))
        windows = [np.concatenate(two) for two in combinations(blocks, 2)]
        if count <= self._window:
            windows = [np.arange(count)]
        pool = self.vocabulary.describe(cut(paragraphs))
        total, seen = np.zeros((count, count)), np.zeros((count, count))
        for beliefs in believe(self.forward, self.vocabulary, pool, windows):
            for number, logits in zip(beliefs.numbers, beliefs.logits, strict=True):
                cells = np.ix_(windows[number], windows[number])
                total[cells] += logits
                seen[cells] += 1
        return np.asarray(sigmoid(-total / seen) * (1 - np.eye(count)))

    def _span(self, rows: Array) -> _Span:
        size = self._window if len(rows) <= _LONG else self._long_window
        return _Span(rows, size, *window_starts(len(rows), size))

    def _decide_windows(self, pool: Described, spans: list[_Span]) -> list[Window]:
        windows = [rows[at : at + size] for rows, size, starts, _ in spans for at in starts]
        counts = np.array([len(span.starts) for span in spans])
        beliefs = list(believe(self.forward, self.vocabulary, pool, windows))
        chances = np.repeat([span.chances for span in spans], counts)
        penalties = self.point.length_penalty * np.log(chances)
        scores = -penalties
        for part in beliefs:
            scores[part.numbers] += part.scores
        # The penalty guards the verdict. Once a document is flagged, its other changes need less.
        flagged = np.maximum.reduceat(scores, counts.cumsum() - counts) > self.point.threshold
        eased = np.repeat(flagged, counts) * _EASING * penalties
        decided: dict[int, Window] = {}
        for part in beliefs:
            answers = decide(
                part._replace(scores=scores[part.numbers]), self.point, eased[part.numbers]
            )
            decided.update(zip(part.numbers, answers, strict=True))
        return [decided[number] for number in range(len(windows))]

    def _same_author(
        self, pool: Described, rows: Array, probes: list[tuple[list[int], list[int]]]
    ) -> Array:
        windows = [rows[one + other] for one, other in probes]
        means = np.zeros(len(probes))
        for beliefs in believe(self.forward, self.vocabulary, pool, windows):
            for number, logits in zip(beliefs.numbers, beliefs.logits, strict=True):
                split = len(probes[number][0])
                means[number] = logits[:split, split:].mean()
        return means


def decide(beliefs: Beliefs, point: OperatingPoint, easing: Array | float = 0) -> list[Window]:
    """The verdict comes first; changes are placed only in the windows that it flags."""
    flagged = beliefs.scores + easing > point.threshold
    authors: Array = np.ones(beliefs.logits.shape[:2], np.int64)
    authors[flagged] += decode(
        beliefs.logits[flagged],
        beliefs.counts[flagged],
        point.change_bar,
        np.array(point.label_weights, np.float64),
    )
    several, changes = point.probabilities(beliefs.scores, beliefs.logits)
    return list(map(Window, several.round(4).tolist(), changes.round(4).tolist(), authors.tolist()))


def finding_of(window: Window) -> Finding:
    changes = [int(one != other) for one, other in pairwise(window.authors)]
    return Finding(
        any(changes), window.probability, changes, window.change_probabilities, window.authors
    )


def _runtime(graph: bytes) -> Forward:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    # One core a model: more cores are better spent on more documents.
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 3
    session = onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
    names = [node.name for node in session.get_inputs()]
    return lambda inputs: list(session.run(None, {name: inputs[name] for name in names}))
