"""Set a document against its supposed writer's earlier work."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from scd_ray.arrays import Array
from scd_ray.features.extractor import FeatureExtractor
from scd_ray.features.normalization import without_typography
from scd_ray.features.words import shingles_of
from scd_ray.models.analysis import Agreement, Baseline, Verification
from scd_ray.models.boilerplate import is_repeated
from scd_ray.models.general.verifier import Sample, Verifier, compare_samples, sample_of
from scd_ray.models.selection import Selection

FEWEST_WORDS = 150
_NO_PROSE = "it holds no English prose"
_FEWEST_WRITERS = 10  # with fewer, each is too large a part of their mean
_SAME_TEXT = 0.5  # the share of shingles in common at which two texts are drafts of one


@dataclass(frozen=True)
class Reference:
    """A text's prose, prepared once however many documents it is compared with."""

    name: str
    paragraphs: list[str]
    shingles: list[set[int]]  # each paragraph's
    error: str | None = None  # if it could not be read

    @classmethod
    def unread(cls, name: str, error: str) -> "Reference":
        """Stand in for a file that could not be read, so that the verdict can name it."""
        return cls(name, [], [], error)

    @classmethod
    def of(cls, name: str, selection: Selection) -> "Reference":
        """Prepare the prose that was selected of a text."""
        paragraphs = [without_typography(text) for text in selection.prose]
        return cls(name, paragraphs, shingles_of(paragraphs))

    @property
    def words(self) -> int:
        return sum(text.count(" ") + 1 for text in self.paragraphs)

    def without(self, shingles: set[int]) -> "Reference":
        """Drop the paragraphs that are mostly made of these shingles."""
        kept = [at for at, own in enumerate(self.shingles) if not is_repeated(own, shingles)]
        return Reference(
            self.name, [self.paragraphs[at] for at in kept], [self.shingles[at] for at in kept]
        )


@dataclass(frozen=True)
class Comparer:
    """A verifier, with the mean style that it measures from."""

    extractor: FeatureExtractor
    verifier: Verifier
    baseline: Baseline
    mean: Array

    def verify(self, text: Selection, references: Sequence[Reference]) -> Verification:
        """Tell whether a text differs from the references by more than one writer would."""
        own = Reference.of("", text)
        usable, remarks = _usable(own, references)
        lacking = _why_inconclusive(text, own, references, usable)
        reason = "; ".join(filter(None, [lacking, *remarks])) or None
        if lacking:
            return Verification(Agreement.INCONCLUSIVE, reason, None, 0, self.baseline)
        questioned, *known = samples_of(self.extractor, [own, *usable])
        comparisons, size = compare_samples(self.extractor, questioned, known, [self.mean])
        [score], point = self.verifier.score(comparisons, np.array([size])), self.verifier.point
        verdict = Agreement.DIFFERS if score > point.threshold else Agreement.CONSISTENT
        probability = round(float(point.probability(score)), 4)
        return Verification(verdict, reason, probability, len(usable), self.baseline)


def samples_of(extractor: FeatureExtractor, texts: Sequence[Reference]) -> list[Sample]:
    """Summarise each text for comparison."""
    samples = []
    for text in texts:  # one at a time, since a writer's references may be whole books
        styles = extractor.extract(text.paragraphs).styles
        assert styles
        samples.append(sample_of(text.paragraphs, styles, np.arange(len(text.paragraphs))))
    return samples


def corpus_mean(
    extractor: FeatureExtractor, writers: Iterable[Sequence[Reference]]
) -> Array | None:
    """Average some writers' author vectors, given each one's texts, if there are enough of them."""
    means = [
        np.mean([sample.vector for sample in samples], axis=0)
        for texts in writers
        if (samples := samples_of(extractor, [t for t in texts if t.words >= FEWEST_WORDS]))
    ]
    return np.mean(means, axis=0) if len(means) >= _FEWEST_WRITERS else None


def _usable(text: Reference, references: Sequence[Reference]) -> tuple[list[Reference], list[str]]:
    """Leave out whatever repeats the document or another reference, and say what that was."""
    in_text = set[int]().union(*text.shingles)
    seen, usable, remarks = set(in_text), [], []
    for reference in references:
        shingles = set[int]().union(*reference.shingles)
        if not shingles:
            remarks.append(f"{reference.name} was not counted: {reference.error or _NO_PROSE}")
        elif len(shingles & in_text) > _SAME_TEXT * min(len(shingles), len(in_text)):
            remarks.append(f"{reference.name} holds the same text, and was not counted")
        elif (fresh := reference.without(seen)).paragraphs:
            usable.append(fresh)
            seen |= shingles
    return usable, remarks


def _why_inconclusive(
    selection: Selection, text: Reference, given: Sequence[Reference], usable: Sequence[Reference]
) -> str | None:
    """Say what is lacking for a verdict, if anything is."""
    if not given:
        return "the writer has no references"
    if not text.paragraphs and selection.reason:
        return selection.reason
    if text.words < FEWEST_WORDS:
        return f"too little text: the document needs at least {FEWEST_WORDS} words of prose"
    if sum(reference.words for reference in usable) < FEWEST_WORDS:
        return f"too little text: the references need at least {FEWEST_WORDS} words of other prose"
    return None
