"""Train the main model on a benchmark's own problems, for that benchmark's F1."""

from collections.abc import Iterable, Iterator
from dataclasses import asdict, replace
from functools import partial
from itertools import chain, count
from typing import cast

import numpy as np

from scd_ray.models.allpairs.operating_point import OperatingPoint
from scd_ray.models.manifest import Manifest
from scd_ray.pan.problems import Problem
from scd_ray.progress import Progress
from scd_ray.training.allpairs.calibration import Outcomes, for_benchmark
from scd_ray.training.allpairs.examples import Example
from scd_ray.training.allpairs.fitting import all_pairs_fitter
from scd_ray.training.allpairs.pooling import PooledProblems
from scd_ray.training.experiment import Experiment, Training, mean_score, scores_of, split
from scd_ray.training.recipe import Recipe
from scd_ray.training.settings import BenchmarkSettings

_FINE_TUNING_RATE = 0.4  # of the pretraining's


def benchmark_experiments(
    levels: dict[str, list[Problem]],
    others: list[Problem],
    held_out: Iterable[str],
    settings: BenchmarkSettings,
) -> dict[str, Experiment]:
    """`others` are only pretrained on. `held_out` is read only if several sets are pooled."""
    numbers = count()
    splits = {name: split([next(numbers) for _ in own], settings) for name, own in levels.items()}
    pooled = PooledProblems(
        [*chain.from_iterable(levels.values()), *others],
        {number for _, development in splits.values() for number in development},
        held_out if others or len(levels) > 1 else None,
        settings.tells,
    )
    return {name: _Level(pooled, own, *splits[name]) for name, own in levels.items()}


def _labels_count(problems: list[Problem]) -> bool:
    """Whether the benchmark scores who wrote what: not where every problem has as many authors."""
    labelled = all("paragraph-authors" in problem.truth for problem in problems)
    return labelled and len({max(problem.authors) for problem in problems}) > 1


def _first_window(example: Example, size: int) -> Example:
    """The first with a change, or the calibration would see single authors where there are none."""
    start = max(0, int(np.argmax(example.authors != example.authors[0])) - size + 1)
    return example.select(slice(start, start + size))


class _Level(Experiment):
    def __init__(
        self,
        pooled: PooledProblems,
        problems: list[Problem],
        train: list[int],
        development: list[int],
    ) -> None:
        self.pooled, self.labels_count = pooled, _labels_count(problems)
        self.train = [pooled.examples[number] for number in train]
        self.development = [pooled.examples[number] for number in development]
        self.training_data = dict(pooled.counts)

    def pretrain(self, recipe: Recipe, progress: Progress) -> None:
        self.pooled.pretrained(cast(BenchmarkSettings, recipe.settings), progress)

    def start(self, recipe: Recipe) -> Training:
        return _Training(self, recipe)


class _Training(Training):
    def __init__(self, level: _Level, recipe: Recipe) -> None:
        self._level, self._manifest = level, level.manifest(recipe)
        self._settings = settings = cast(BenchmarkSettings, recipe.settings)
        if weights := level.pooled.pretrained(settings):
            settings = replace(settings, learning_rate=_FINE_TUNING_RATE * settings.learning_rate)
        self._fitter = all_pairs_fitter(settings, level.pooled.extractor, weights)

    def epochs(self) -> Iterator[float]:
        level, data = self._level, self._level.pooled
        held = [_first_window(example, self._settings.window) for example in level.development]
        for _ in self._fitter.epochs(partial(data.draw, level.train, self._settings)):
            outcomes = Outcomes(self._fitter.forward, data.inputs, held)
            point = for_benchmark(outcomes, level.labels_count)
            self._manifest.operating_point = asdict(point)
            self._manifest.scores = self._scores(outcomes, point)
            yield mean_score(self._manifest.scores)

    def finish(self) -> tuple[Manifest, dict[str, bytes]]:
        files = {"network.onnx": self._fitter.graph(), "weights.npz": self._fitter.packed_weights()}
        return self._manifest, self._level.pooled.extractor.files() | files

    def _scores(self, outcomes: Outcomes, point: OperatingPoint) -> dict[str, float]:
        if not self._level.labels_count:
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
