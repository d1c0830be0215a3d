"""Train the general model, on problems composed afresh each epoch from texts of known authors."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from functools import partial
from random import Random
from typing import cast

import numpy as np
from sklearn.metrics import roc_auc_score

from scd_ray.arrays import Array
from scd_ray.models.allpairs.inputs import network_inputs
from scd_ray.models.allpairs.windows import Inputs
from scd_ray.models.general.calibration import Calibration
from scd_ray.models.general.detectors import Detectors
from scd_ray.models.general.files import (
    CALIBRATION,
    COHESION_GRAPH,
    COHESION_WEIGHTS,
    STYLE_GRAPH,
    Calibrations,
)
from scd_ray.models.general.style_inputs import style_inputs, style_rows
from scd_ray.models.manifest import Manifest
from scd_ray.progress import Progress, silent
from scd_ray.training.allpairs.calibration import Outcomes
from scd_ray.training.allpairs.composing import Composer, Passage, chances_of
from scd_ray.training.allpairs.examples import Example
from scd_ray.training.allpairs.fitting import Fitter, all_pairs_fitter
from scd_ray.training.data import ProblemSet
from scd_ray.training.experiment import Experiment, Training
from scd_ray.training.general.calibration import fit_calibration, operating_point
from scd_ray.training.general.corpus import TrainingCorpus, too_few_sources
from scd_ray.training.general.insertions import InsertionComposer
from scd_ray.training.general.restyling import restyled
from scd_ray.training.general.sources import (
    PAN_GENRE,
    Origin,
    passages_of,
    random_run,
    read_sources,
    sources_in,
)
from scd_ray.training.general.style_network import StyleNetwork
from scd_ray.training.general.verifiers import fit_verifiers
from scd_ray.training.recipe import Recipe
from scd_ray.training.settings import GeneralSettings

_PEOPLE = (Origin.PERSON, Origin.UNEDITED_COPY)
_BOOK = 40_000  # characters
_COLLECTED_SHARE = 0.2  # of single-author books, which hold more than one work


class GeneralExperiment(Experiment):
    """The source texts, with the composers that draw each network's problems from them."""

    def __init__(self, data: ProblemSet, settings: GeneralSettings) -> None:
        super().__init__(data, settings)
        sources = [source for folder in data.folders for source in read_sources(folder)]
        self.corpus = corpus = TrainingCorpus([*sources, *sources_in(data.problems)], settings)
        training = self._passages(Origin.PERSON, held=False)
        self.prose = Composer([p for p in training if p.genre != PAN_GENRE], corpus.features)
        self.pan = Composer([p for p in training if p.genre == PAN_GENRE], corpus.features)
        self.development = Composer(self._passages(Origin.PERSON, held=True), corpus.features)
        if not (self.prose or self.pan) or not self.development:
            raise too_few_sources()
        self.style_rows = style_rows(corpus.styles)
        self.insertions, self.held_insertions = (
            InsertionComposer(
                self.style_rows,
                hosts=self._passages(*Origin, held=held),
                people=self._passages(*_PEOPLE, held=held),
                chat_models=self._passages(Origin.CHAT_MODEL, held=held),
            )
            for held in (False, True)
        )
        self.training_data = {
            "texts": corpus.counts,
            "development_authors": len(corpus.held_authors),
        }

    def start(self, recipe: Recipe, progress: Progress = silent) -> Training:
        return _Training(self, recipe)

    def _passages(self, *origins: Origin, held: bool) -> list[Passage]:
        return passages_of(self.corpus.texts(*origins, held=held))


class _Training(Training):
    def __init__(self, data: GeneralExperiment, recipe: Recipe) -> None:
        self._data, self._manifest = data, data.manifest(recipe)
        self._settings = cast(GeneralSettings, recipe.settings)
        self._cohesion = all_pairs_fitter(self._settings, data.corpus.extractor)

    def epochs(self) -> Iterator[float]:
        """Train the cohesion network. The style network is quick, and is trained at the end."""
        data, settings = self._data, self._settings
        count, random = settings.problems_per_epoch // 5 + 100, np.random.default_rng(0)
        examples = data.development.draw(count, settings.window, random)
        inputs = partial(network_inputs, data.corpus.features)
        for _ in self._cohesion.epochs(self._draw):
            yield Outcomes(self._cohesion.forward, inputs, examples).auc()

    def finish(self) -> tuple[Manifest, dict[str, bytes]]:
        data, settings = self._data, self._settings
        style = _trained_style_network(data, settings)
        detectors = Detectors(self._cohesion.forward, style.forward, settings.window)
        calibration = self._calibrate(detectors)
        stored = Calibrations(calibration, fit_verifiers(data.corpus, settings))
        return self._manifest, {
            **data.corpus.extractor.files(),
            COHESION_GRAPH: self._cohesion.graph(),
            COHESION_WEIGHTS: self._cohesion.packed_weights(),
            STYLE_GRAPH: style.graph(),
            CALIBRATION: stored.to_bytes(),
        }

    def _draw(self, _: float, random: np.random.Generator) -> tuple[Inputs, list[Example]]:
        """Compose an epoch's problems for the cohesion network, and rewrite some of them."""
        data, settings = self._data, self._settings
        pan_share = settings.pan_share if data.prose and data.pan else float(bool(data.pan))
        from_pan = int(pan_share * settings.problems_per_epoch)
        from_prose = settings.problems_per_epoch - from_pan
        examples: list[Example] = []
        for composer, count in ((data.prose, from_prose), (data.pan, from_pan)):
            if count:
                examples += composer.draw(
                    count, settings.window, random, settings.two_texts, settings.strangers
                )
        texts, examples = restyled(
            examples, data.corpus.paragraphs, settings, Random(random.random())
        )
        return partial(network_inputs, data.corpus.extractor.extract(texts)), examples

    def _calibrate(self, detectors: Detectors) -> Calibration:
        """Fit the scales on held-out authors, and put the threshold and scores in the manifest."""
        data, settings, random = self._data, self._settings, np.random.default_rng(0)
        count, features = settings.problems_per_epoch + 100, data.corpus.features
        passages = passages_of(data.corpus.texts(*_PEOPLE, held=True))
        short = _short_passages(passages, settings.window, count, random)
        long = _long_passages(data.corpus, settings.window, count // 4, random)
        single = detectors.measure(features, short + long)
        calibration = fit_calibration(single)
        negatives, positives = calibration.scores(single), {}
        for name, composer in (("near", data.development), ("far", data.held_insertions)):
            drawn = composer.draw(count // 2, settings.window, random)
            several = detectors.measure(features, [e.rows for e in drawn if e.is_multi_author])
            positives[name] = calibration.scores(several)
        point = operating_point(
            negatives,
            np.concatenate(list(positives.values())),
            settings.false_alarm_rate,
            settings.multi_author_share,
        )
        self._manifest.operating_point = asdict(point)
        for name, scores in positives.items():
            labels = np.repeat([0, 1], [len(negatives), len(scores)])
            auc = roc_auc_score(labels, np.concatenate([negatives, scores]))
            found = round(float((scores > point.threshold).mean()), 4)
            self._manifest.scores[f"{name} guests AUC"] = round(float(auc), 4)
            self._manifest.scores[f"{name} guests found"] = found
        return calibration


def _trained_style_network(data: GeneralExperiment, settings: GeneralSettings) -> Fitter:
    own = replace(
        settings,
        epochs=settings.style_epochs,
        batch_size=128,
        weight_decay=0.4,
        muon=False,
        learning_rate=0.003,
    )
    inputs = partial(style_inputs, data.style_rows)
    fitter = Fitter(own, StyleNetwork, inputs)
    draw = partial(data.insertions.draw, 2 * settings.problems_per_epoch, settings.window)
    fitter.fit(lambda _, random: (inputs, draw(random)))
    return fitter


def _short_passages(
    passages: Sequence[Passage], window: int, count: int, random: np.random.Generator
) -> list[Array]:
    """Draw single-author texts that fit in one window."""
    usable = [passage for passage in passages if len(passage.rows) > 1]
    return [
        random_run(usable[number].rows, int(random.integers(2, window + 1)), random)
        for number in random.choice(len(usable), count, p=chances_of(usable))
    ]


def _long_passages(
    corpus: TrainingCorpus, window: int, count: int, random: np.random.Generator
) -> list[Array]:
    """Draw single-author texts longer than a window, and collections of one author's works."""
    texts = [text for text in corpus.texts(Origin.PERSON, held=True) if len(text.rows) > window]
    if not texts:
        return []
    chances = chances_of(texts) * np.minimum([len(text.rows) - window for text in texts], 100)
    passages = []
    for number in random.choice(len(texts), count, p=chances / chances.sum()):
        rows = texts[number].rows
        length = np.exp(random.uniform(np.log(window + 1), np.log(2 * len(rows))))
        passages.append(random_run(rows, int(length), random))

    def is_book(rows: Array) -> bool:
        return bool(corpus.styles.lengths[rows].sum() > _BOOK)

    books = defaultdict(list)
    for text in texts:
        if is_book(text.rows) and corpus.sources[text.text].work:
            books[text.genre, text.author].append(text.rows)
    shelves = [shelf for shelf in books.values() if len(shelf) > 1]
    wanted = sum(map(is_book, passages)) * _COLLECTED_SHARE / (1 - _COLLECTED_SHARE)
    for number in range(round(wanted) if shelves else 0):
        shelf = shelves[number % len(shelves)]
        passages.append(np.concatenate([shelf[n] for n in random.permutation(len(shelf))[:2]]))
    return passages
