"""Train the cohesion network on a user's documents, by splicing them into problems."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from scd_ray.arrays import unpack_weights
from scd_ray.features.extractor import ParagraphFeatures
from scd_ray.features.ngrams import hash_ngrams
from scd_ray.models.allpairs.inputs import network_inputs
from scd_ray.models.folder import SavedModel
from scd_ray.models.general.detectors import COHESION, Detectors
from scd_ray.models.general.files import COHESION_GRAPH, COHESION_WEIGHTS
from scd_ray.models.general.model import GeneralModel
from scd_ray.progress import Progress
from scd_ray.training.allpairs.calibration import Outcomes
from scd_ray.training.allpairs.composing import Composer, Passage
from scd_ray.training.allpairs.fitting import Fitter, all_pairs_fitter
from scd_ray.training.allpairs.vocabulary import idf_of
from scd_ray.training.experiment import split
from scd_ray.training.general.sources import passages_of
from scd_ray.training.settings import GeneralSettings

_CHANGES: dict[str, Any] = {
    "development_share": 0.33,
    "epochs": 6,
    "problems_per_epoch": 10_000,
    "learning_rate": 0.002,
    "dropout": 0.25,
    "weight_decay": 0.5,
}
_FEWEST_AUTHORS, _FEWEST_HELD_ASIDE = 3, 30
_SUSPECT_SHARE = 0.1


@dataclass(frozen=True)
class FineTuned:
    """A cohesion network that was trained on a user's documents, and what goes with it."""

    detectors: Detectors
    features: ParagraphFeatures  # of all the documents, with the corpus's idf
    held_aside: list[Passage]
    files: dict[str, bytes]
    scores: dict[str, float]  # on problems composed from the documents held aside


def fine_tuned(
    base: SavedModel,
    model: GeneralModel,
    paragraphs: list[str],
    old_features: ParagraphFeatures,
    texts: list[Passage],
    seed: int,
    progress: Progress,
) -> FineTuned | None:
    """Train on most of the documents, and measure the gain on the rest.

    Nothing is returned if the corpus has too few authors, or if training gains nothing.
    """
    settings = replace(GeneralSettings(**base.manifest.settings), seed=seed, **_CHANGES)
    held = set(split(sorted({text.author for text in texts}), settings)[1])
    aside = [text for text in texts if text.author in held]
    training = passages_of([text for text in texts if text.author not in held])
    if len(held) < _FEWEST_AUTHORS or len(aside) < _FEWEST_HELD_ASIDE:
        return None
    # The profiles stay as the style network knows them. Only the similarities use the new idf.
    vocabulary = replace(model.extractor.vocabulary, pair_idf=idf_of(hash_ngrams(paragraphs)))
    extractor = replace(model.extractor, vocabulary=vocabulary)
    features = replace(old_features, vocabulary=extractor.vocabulary)
    inputs = partial(network_inputs, features)
    weights = unpack_weights(base.files[COHESION_WEIGHTS])

    def trained(stage: str, passages: Sequence[Passage], epochs: int) -> Fitter:
        fitter = all_pairs_fitter(replace(settings, epochs=epochs), extractor, weights)
        draw = partial(
            Composer(list(passages), features).draw,
            settings.problems_per_epoch,
            settings.window,
            two_texts=settings.two_texts,
            strangers=settings.strangers,
        )
        fitter.fit(lambda _, random: (inputs, draw(random)), partial(progress, stage))
        return fitter

    # Trained on as one author, a document with several would be learnt as such, and then missed.
    # One epoch learns the genre but not the documents, and picks the ones to leave out.
    screen = replace(model.detectors, cohesion=trained("Screening", training, 1).forward)
    suspicion = screen.measure(features, [passage.rows for passage in training]).scores[:, COHESION]
    trusted = np.flatnonzero(suspicion <= np.quantile(suspicion, 1 - _SUSPECT_SHARE))
    fitter = trained("Training", [training[number] for number in trusted], settings.epochs)

    random = np.random.default_rng(seed)
    problems = Composer(passages_of(aside), features).draw(5000, settings.window, random)
    old_inputs = partial(network_inputs, old_features)
    before = Outcomes(model.detectors.cohesion, old_inputs, problems).auc()
    after = Outcomes(fitter.forward, inputs, problems).auc()
    if after <= before:
        return None
    return FineTuned(
        replace(model.detectors, cohesion=fitter.forward),
        features,
        aside,
        extractor.files()
        | {COHESION_GRAPH: fitter.graph(), COHESION_WEIGHTS: fitter.packed_weights()},
        {"AUC before": round(before, 4), "AUC": round(after, 4)},
    )
