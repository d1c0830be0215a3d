"""Score how unlike a text is to references by its supposed writer."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from scd_ray.arrays import Array
from scd_ray.features.extractor import FeatureExtractor
from scd_ray.features.ngrams import VIEWS
from scd_ray.features.style import Styles
from scd_ray.features.vocabulary import PROFILE_MEASURES
from scd_ray.models.allpairs.operating_point import OperatingPoint
from scd_ray.models.general.calibration import LengthScale

_EXCERPT = 6000  # characters
_MOST_EXCERPTS = 8


class Sample(NamedTuple):
    """What is compared of one text."""

    vector: Array  # (dimensions,): its mean author vector
    habits: Array  # (features,): its mean measures and registers
    weight: float  # its characters of narration
    excerpt: str  # paragraphs from all through it


def sample_of(paragraphs: Sequence[str], styles: Styles, rows: Array) -> Sample:
    """Summarise the text that these rows of the paragraphs and their styles make up."""
    weights = styles.weights[rows]
    habits = np.hstack([styles.profiles[rows, :PROFILE_MEASURES], styles.registers[rows]])
    step = int(styles.lengths[rows].sum() // _EXCERPT) or 1
    return Sample(
        np.average(styles.author_vectors[rows], axis=0, weights=weights),
        np.average(habits, axis=0, weights=weights),
        float(weights.sum()),
        " ".join(paragraphs[row] for row in rows[::step])[:_EXCERPT],
    )


def compare_samples(
    extractor: FeatureExtractor, text: Sample, references: Sequence[Sample], means: Sequence[Array]
) -> tuple[Array, float]:
    """Return a row of comparisons for each mean that the author vectors may be measured from.

    Also return the characters that the comparison rests on, which the shorter side limits.
    """
    weights = np.array([reference.weight for reference in references])
    size = 1 / (1 / text.weight + 1 / weights.sum())
    habits = np.average([reference.habits for reference in references], axis=0, weights=weights)
    excerpts = [text.excerpt, *(reference.excerpt for reference in references[:_MOST_EXCERPTS])]
    pairs = np.array([[0, number] for number in range(1, len(excerpts))])
    # The plain cosine in each view of the grams, and that of the topics.
    overlaps = extractor.extract(excerpts).similarities(pairs)[0, :, : 2 * VIEWS + 1 : 2]
    lengths = np.log([len(excerpt) + 1 for excerpt in excerpts])
    shared = [
        *np.abs(text.habits - habits),
        *overlaps.mean(axis=0),
        lengths[0],
        lengths[1:].mean(),
        np.abs(lengths[0] - lengths[1:]).mean(),
        size**-0.5,
        len(references) == 1,
    ]
    rows = []
    for mean in means:
        own, others = text.vector - mean, np.array([other.vector - mean for other in references])
        pooled = np.average(others, axis=0, weights=weights)
        # A writer whose references differ among themselves is expected to differ again.
        steadiness = [_cosine(*two) for two in combinations(others[:_MOST_EXCERPTS], 2)] or [0]
        norms = np.log(np.linalg.norm([own, pooled], axis=1) + 1e-6)
        rows.append([_cosine(own, pooled), np.mean(steadiness), *norms, *shared])
    return np.array(rows), size


@dataclass(frozen=True)
class Verifier:
    """A logistic regression on `compare_samples`, with its own scale and thresholds."""

    coefficients: list[float]
    scale: LengthScale
    point: OperatingPoint

    @classmethod
    def from_dict(cls, content: dict[str, Any]) -> "Verifier":
        scale, point = LengthScale(**content["scale"]), OperatingPoint(**content["point"])
        return cls(content["coefficients"], scale, point)

    def score(self, comparisons: Array, sizes: Array) -> Array:
        """Score rows of comparisons, on the scale of one writer's texts of that size."""
        return self.scale.standardize(comparisons @ self.coefficients, sizes)


def _cosine(one: Array, other: Array) -> float:
    return float(one @ other / (np.linalg.norm(one) * np.linalg.norm(other) + 1e-9))
