"""Train the all-pairs model on a benchmark's own problems, for that benchmark's F1."""

from collections.abc import Iterator
from dataclasses import asdict, replace
from functools import partial
from itertools import chain
from typing import cast

import numpy as np

from scd_ray.models.allpairs.operating_point import OperatingPoint
from scd_ray.models.manifest import Manifest
from scd_ray.pan.problems import Problem, held_out_paragraphs
from scd_ray.progress import Progress, silent
from scd_ray.training.allpairs.calibration import Outcomes, point_of_highest_f1
from scd_ray.training.allpairs.examples import Example
from scd_ray.training.allpairs.fitting import all_pairs_fitter
from scd_ray.training.allpairs.pooling import PooledProblems
from scd_ray.training.data import ProblemSet
from scd_ray.training.experiment import Experiment, Training, mean_score, scores_of, split
from scd_ray.training.recipe import Recipe
from scd_ray.training.settings import BenchmarkSettings

_FINE_TUNING_RATE = 0.4  # of the pretraining's learning rate


class BenchmarkExperiment(Experiment):
    """One level's problems, as examples over the features that all the levels share."""

    def __init__(
        self, data: ProblemSet, settings: BenchmarkSettings, pooled: PooledProblems, first: int
    ) -> None:
        """Take the level's examples from the pooled ones, where they begin at `first`."""
        super().__init__(data, settings)
        self.pooled, self.scores_authors = pooled, _scores_authors(data.problems)
        own = pooled.examples[first : first + len(data.problems)]
        self.train, self.development = split(own, settings)
        self.training_data |= pooled.counts

    @classmethod
    def for_levels(
        cls,
        levels: dict[str, ProblemSet],
        others: list[Problem],
        settings: BenchmarkSettings,
        progress: Progress,
    ) -> dict[str, Experiment]:
        """Pool the levels with the other problems, which are only pretrained on."""
        problems: list[Problem] = []
        firsts, development = {}, set()
        for level, data in levels.items():
            firsts[level] = len(problems)
            problems += data.enough_problems()
            development.update(split(range(firsts[level], len(problems)), settings)[1])

        held_out = None
        if others or len(levels) > 1:
            folders = chain.from_iterable(data.folders for data in levels.values())
            held_out = chain.from_iterable(map(held_out_paragraphs, folders))
        pooled = PooledProblems(problems + others, development, held_out)
        if held_out:
            removed = pooled.counts["removed_as_held_out"]
            note = f"left {removed:,} paragraphs out of pretraining for repeating held-out text"
            progress("Computing features", note=note)
        return {level: cls(data, settings, pooled, firsts[level]) for level, data in levels.items()}

    def start(self, recipe: Recipe, progress: Progress = silent) -> Training:
        return _Training(self, recipe, progress)


class _Training(Training):
    def __init__(self, level: BenchmarkExperiment, recipe: Recipe, progress: Progress) -> None:
        self._level, self._manifest = level, level.manifest(recipe)
        self._settings = settings = cast(BenchmarkSettings, recipe.settings)
        if weights := level.pooled.pretrained(settings, progress):
            settings = replace(settings, learning_rate=_FINE_TUNING_RATE * settings.learning_rate)
        self._fitter = all_pairs_fitter(settings, level.pooled.extractor, weights)

    def epochs(self) -> Iterator[float]:
        level, pooled = self._level, self._level.pooled
        windows = [_first_window(example, self._settings.window) for example in level.development]
        for _ in self._fitter.epochs(partial(pooled.draw, level.train, self._settings)):
            outcomes = Outcomes(self._fitter.forward, pooled.inputs, windows)
            point = point_of_highest_f1(outcomes, level.scores_authors)
            self._manifest.operating_point = asdict(point)
            self._manifest.scores = self._scores(outcomes, point)
            yield mean_score(self._manifest.scores)

    def finish(self) -> tuple[Manifest, dict[str, bytes]]:
        files = {"network.onnx": self._fitter.graph(), "weights.npz": self._fitter.packed_weights()}
        return self._manifest, self._level.pooled.extractor.files() | files

    def _scores(self, outcomes: Outcomes, point: OperatingPoint) -> dict[str, float]:
        if not self._level.scores_authors:
            return {"changes F1": round(outcomes.changes_f1(point), 4)}
        truths = [
            {
                "multi-author": example.is_multi_author,
                "changes": np.diff(example.authors) != 0,
                "paragraph-authors": example.authors + 1,
            }
            for example in outcomes.examples
        ]
        return scores_of(truths, outcomes.findings(point))


def _scores_authors(problems: list[Problem]) -> bool:
    """Tell whether the benchmark scores who wrote what.

    It does not where every problem has the same number of authors.
    """
    labelled = all("paragraph-authors" in problem.truth for problem in problems)
    return labelled and len({max(problem.authors) for problem in problems}) > 1


def _first_window(example: Example, size: int) -> Example:
    """Cut an example to its first window with a change, so that it does not pass for one author."""
    start = max(0, int(np.argmax(example.authors != example.authors[0])) - size + 1)
    return example.select(slice(start, start + size))
