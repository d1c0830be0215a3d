"""Train the main model on a benchmark's own problems, for that benchmark's F1."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import cast

import numpy as np

from scd_ray.features.fitting import learn_vocabulary
from scd_ray.features.grams import cut
from scd_ray.features.vocabulary import Described
from scd_ray.models.allpairs.operating_point import OperatingPoint
from scd_ray.models.manifest import Manifest
from scd_ray.pan.problems import Problem
from scd_ray.training.allpairs.calibration import Outcomes, for_benchmark
from scd_ray.training.allpairs.examples import Example, cropped, examples_of, remixed
from scd_ray.training.allpairs.fitting import Fitter
from scd_ray.training.experiment import Experiment, Training, mean_score, scores_of, split
from scd_ray.training.recipe import Recipe
from scd_ray.training.settings import AllPairsSettings

# The last epochs see the problems as they are, to learn their true order and proportions.
_REMIX_UNTIL = 0.8


class BenchmarkExperiment(Experiment):
    def __init__(self, problems: list[Problem], settings: AllPairsSettings) -> None:
        grams = cut([text for problem in problems for text in problem.paragraphs])
        self.vocabulary = learn_vocabulary(grams)
        self.pool = self.vocabulary.describe(grams)
        self.train, self.development = split(examples_of(problems), settings)
        self.labels_count = all("paragraph-authors" in problem.truth for problem in problems)
        self.training_data = {}

    def start(self, recipe: Recipe) -> Training:
        return _Training(self, recipe)


class _Training(Training):
    def __init__(self, data: BenchmarkExperiment, recipe: Recipe) -> None:
        self._data, self._manifest = data, data.manifest(recipe)
        self._settings = cast(AllPairsSettings, recipe.settings)
        self._fitter = Fitter(self._settings, data.vocabulary)

    def epochs(self) -> Iterator[float]:
        data = self._data
        held = [example.select(slice(self._settings.window)) for example in data.development]
        for _ in self._fitter.epochs(self._draw):
            outcomes = Outcomes(self._fitter.forward, data.vocabulary, data.pool, held)
            point = for_benchmark(outcomes, data.labels_count)
            self._manifest.operating_point = asdict(point)
            self._manifest.scores = self._scores(outcomes, point)
            yield mean_score(self._manifest.scores)

    def finish(self) -> tuple[Manifest, dict[str, bytes]]:
        return self._manifest, self._fitter.files()

    def _draw(
        self, progress: float, random: np.random.Generator
    ) -> tuple[Described, list[Example]]:
        settings = self._settings
        share = settings.remix * (progress < _REMIX_UNTIL)
        drawn = [
            remixed(e, settings.shuffle, random) if random.random() < share else e
            for e in self._data.train
        ]
        return self._data.pool, [cropped(example, settings.window, random) for example in drawn]

    def _scores(self, outcomes: Outcomes, point: OperatingPoint) -> dict[str, float]:
        if not self._data.labels_count:
            return {"changes F1": round(outcomes.changes_f1(point), 4)}
        truths = [
            {
                "multi-author": e.is_multi_author,
                "changes": np.diff(e.authors) != 0,
                "paragraph-authors": e.authors + 1,
            }
            for e in outcomes.examples
        ]
        return scores_of(truths, outcomes.findings(point))
