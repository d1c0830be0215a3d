"""Adapt a general model to a user's own genre, from documents without labels.

Any corpus moves the scales, so that the threshold suits it. A large one also trains the cohesion
network. The style network is left as it is, and so still finds inserted passages.
"""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace

import numpy as np

from scd_ray.arrays import pack
from scd_ray.errors import UsageError
from scd_ray.features.normalization import without_typography
from scd_ray.models.folder import SavedModel
from scd_ray.models.general.files import CALIBRATION, TEMPLATE
from scd_ray.models.general.model import start_general
from scd_ray.models.manifest import Manifest
from scd_ray.progress import Progress, silent
from scd_ray.training.general.recalibration import recalibrated
from scd_ray.training.general.sources import Source, paragraphs_of, texts_of
from scd_ray.training.general.templates import without_template

FEWEST_DOCUMENTS = 25  # a class of thirty, a few of whose documents cannot be judged
FEWEST_TO_TRAIN = 500
MOST_DOCUMENTS = 20_000  # a larger corpus is sampled
MOST_PARAGRAPHS = 200_000  # longer documents are cut, to this many in all


class TooFewDocumentsError(UsageError):
    """The corpus is too small to adapt to."""


@dataclass(frozen=True)
class Adaptation:
    """An adapted model, and what adapting changed."""

    manifest: Manifest
    files: dict[str, bytes]
    # The share of the documents that set the scales which each model flags.
    flagged_before: float
    flagged_after: float

    def in_words(self) -> str:
        """Tell the user what was done, and what it changed."""
        data, scores = self.manifest.training_data, self.manifest.scores
        flags = f"The flags on them go from {self.flagged_before:.0%} to {self.flagged_after:.0%}."
        if not data["retrained"]:
            return f"Moved the threshold to suit {data['documents']:,} documents. {flags}"
        return (
            f"Trained on {data['documents']:,} documents, and set the threshold on "
            f"{data['held_aside']:,} of them held aside. {flags} On problems spliced from those, "
            f"the ROC AUC goes from {scores['AUC before']:.3f} to {scores['AUC']:.3f}."
        )


def require_documents(count: int) -> None:
    """Refuse a corpus that is too small to adapt to."""
    if count < FEWEST_DOCUMENTS:
        raise TooFewDocumentsError(
            f"too small a corpus: found {count} usable documents (distinct, in English, with two "
            f"paragraphs of prose or more), and adapt needs {FEWEST_DOCUMENTS}"
        )


def adapt(
    base: SavedModel,
    sources: Sequence[Source],
    seed: int = 0,
    progress: Progress = silent,
) -> Adaptation:
    """Adapt a model to some documents' prose, most of which is taken to have one author each."""
    model = start_general(base, "adapt")
    # A second copy would pass for another author, or leak into the part held aside.
    distinct = list({tuple(source.paragraphs): source for source in sources}.values())
    template, prose = without_template([source.paragraphs for source in distinct])
    sources = [
        source._replace(paragraphs=list(map(without_typography, own)))
        for source, own in zip(distinct, prose, strict=True)
        if len(own) > 1
    ]
    require_documents(len(sources))
    paragraphs, texts = paragraphs_of(sources), texts_of(sources)
    features = model.extractor.extract(paragraphs)
    assert features.styles
    vectors, weights = features.styles.author_vectors, features.styles.weights
    mean = np.mean([np.average(vectors[t.rows], 0, weights[t.rows]) for t in texts], axis=0)

    tuned = None
    if len(sources) >= FEWEST_TO_TRAIN:
        from scd_ray.training.general.fine_tuning import fine_tuned

        tuned = fine_tuned(base, model, paragraphs, features, texts, seed, progress)
    progress("Calibrating")
    documents = [text.rows for text in (tuned.held_aside if tuned else texts)]
    before = model.detectors.measure(features, documents)
    after = tuned.detectors.measure(tuned.features, documents) if tuned else before
    calibration = recalibrated(model.calibration, after)

    stored = replace(model.calibrations, changes=calibration, genre_mean=mean.tolist())
    manifest = Manifest(
        recipe="adapt",
        kind=base.manifest.kind,
        settings=base.manifest.settings | {"seed": seed},
        training_data={
            "base": base.fingerprint,
            "documents": len(sources),
            "repeated_paragraphs": sum(len(s.paragraphs) for s in distinct) - sum(map(len, prose)),
            "held_aside": len(documents) if tuned else 0,
            "retrained": bool(tuned),
        },
        scores=tuned.scores if tuned else {},
        operating_point=asdict(model.point),
    )
    files = {
        CALIBRATION: stored.to_bytes(),
        TEMPLATE: pack({"shingles": np.array(sorted(template), np.uint64)}),
    }
    return Adaptation(
        manifest,
        base.files | (tuned.files if tuned else {}) | files,
        float(np.mean(model.calibration.scores(before) > model.point.threshold)),
        float(np.mean(calibration.scores(after) > model.point.threshold)),
    )
