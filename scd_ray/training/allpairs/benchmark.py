"""Train the main model on a benchmark's own problems, for that benchmark's F1."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, replace
from functools import partial
from itertools import chain
from typing import cast

import numpy as np

from scd_ray.arrays import Array
from scd_ray.errors import UsageError
from scd_ray.features.fitting import learn_vocabulary
from scd_ray.features.grams import cut
from scd_ray.features.vocabulary import Described
from scd_ray.models.allpairs.operating_point import OperatingPoint
from scd_ray.models.manifest import Manifest
from scd_ray.pan.problems import Problem
from scd_ray.progress import Progress, silent
from scd_ray.training.allpairs.calibration import Outcomes, for_benchmark
from scd_ray.training.allpairs.composing import Composer, Passage
from scd_ray.training.allpairs.examples import Example, cropped, examples_of, remixed
from scd_ray.training.allpairs.fitting import Fitter
from scd_ray.training.allpairs.overlap import without
from scd_ray.training.allpairs.tells import with_tells
from scd_ray.training.experiment import Experiment, Training, mean_score, scores_of, split
from scd_ray.training.recipe import Recipe
from scd_ray.training.settings import AllPairsSettings

# The last epochs see the problems as they are, to learn their true order and proportions.
_REMIX_UNTIL = 0.8
_FINE_TUNING_RATE = 0.4  # of the pretraining's


class Benchmark:
    """What the models of all levels share: features, and a network pretrained on everything.

    Where several sets are pooled, nothing shared is learnt from text that occurs in `held_out` or
    in a development split.
    """

    def __init__(
        self,
        levels: dict[str, list[Problem]],
        others: list[Problem],
        held_out: Iterable[str],
        settings: AllPairsSettings,
    ) -> None:
        problems = [*chain.from_iterable(levels.values()), *others]
        texts = [text for problem in problems for text in problem.paragraphs]
        examples, numbers = examples_of(problems), iter(range(len(problems)))
        splits = {
            name: split([next(numbers) for _ in own], settings) for name, own in levels.items()
        }
        aside = {number for _, development in splits.values() for number in development}
        kept = [(problems[n], examples[n]) for n in range(len(problems)) if n not in aside]

        shared, self.counts = [example for _, example in kept], {}
        if others or len(levels) > 1:
            shared, removed = without(held_out, texts, shared)
            shared, _ = without((t for n in aside for t in problems[n].paragraphs), texts, shared)
            self.counts = {
                "pooled_paragraphs": sum(len(example.rows) for example in shared),
                "removed_as_held_out": removed,
            }
        self.shared = [example for example in shared if len(example.rows) > 1]
        if not self.shared:
            raise UsageError("every training problem repeats text that is held out")
        self.vocabulary = learn_vocabulary(cut([texts[row] for e in self.shared for row in e.rows]))
        self.pool = self.vocabulary.describe(cut(texts))
        if settings.tells:
            self.vocabulary, self.pool = with_tells(self.vocabulary, self.pool, kept, shared)
        self.composer = Composer(
            [
                Passage(example.rows[example.authors == author], "", names[author], number)
                for number, ((problem, _), example) in enumerate(zip(kept, shared, strict=True))
                if (names := problem.names)
                for author in np.unique(example.authors)
            ],
            self.pool,
        )
        self.experiments: dict[str, Experiment] = {}
        for name, own in levels.items():
            train, development = ([examples[n] for n in part] for part in splits[name])
            self.experiments[name] = _Level(self, train, development, _labels_count(own))
        self._pretrained: dict[AllPairsSettings, list[Array]] = {}

    def pretrained(
        self, settings: AllPairsSettings, progress: Progress = silent
    ) -> list[Array] | None:
        if (epochs := settings.pretraining_epochs) and settings not in self._pretrained:
            fitter = Fitter(replace(settings, epochs=epochs), self.vocabulary)
            progress("Pretraining", 0, epochs)
            for done, _ in enumerate(fitter.epochs(partial(self.draw, self.shared, settings)), 1):
                progress("Pretraining", done, epochs)
            self._pretrained[settings] = fitter.network.get_weights()
        return self._pretrained.get(settings)

    def draw(
        self,
        examples: Sequence[Example],
        settings: AllPairsSettings,
        progress: float,
        random: np.random.Generator,
    ) -> tuple[Described, list[Example]]:
        share = settings.remix * (progress < _REMIX_UNTIL)
        drawn = [
            remixed(e, settings.shuffle, random) if random.random() < share else e for e in examples
        ]
        if self.composer and progress < _REMIX_UNTIL:
            count = round(settings.recomposed * len(examples))
            drawn += self.composer.draw(count, settings.window, random, settings.two_texts)
        return self.pool, [cropped(example, settings.window, random) for example in drawn]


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
        benchmark: Benchmark,
        train: list[Example],
        development: list[Example],
        labels_count: bool,
    ) -> None:
        self.benchmark, self.train, self.development = benchmark, train, development
        self.labels_count = labels_count
        self.training_data = dict(benchmark.counts)

    def pretrain(self, recipe: Recipe, progress: Progress) -> None:
        self.benchmark.pretrained(cast(AllPairsSettings, recipe.settings), progress)

    def start(self, recipe: Recipe) -> Training:
        return _Training(self, recipe)


class _Training(Training):
    def __init__(self, level: _Level, recipe: Recipe) -> None:
        self._level, self._manifest = level, level.manifest(recipe)
        self._settings = settings = cast(AllPairsSettings, recipe.settings)
        if weights := level.benchmark.pretrained(settings):
            settings = replace(settings, learning_rate=_FINE_TUNING_RATE * settings.learning_rate)
        self._fitter = Fitter(settings, level.benchmark.vocabulary, weights)

    def epochs(self) -> Iterator[float]:
        level, data = self._level, self._level.benchmark
        held = [_first_window(example, self._settings.window) for example in level.development]
        for _ in self._fitter.epochs(partial(data.draw, level.train, self._settings)):
            outcomes = Outcomes(self._fitter.forward, data.vocabulary, data.pool, held)
            point = for_benchmark(outcomes, level.labels_count)
            self._manifest.operating_point = asdict(point)
            self._manifest.scores = self._scores(outcomes, point)
            yield mean_score(self._manifest.scores)

    def finish(self) -> tuple[Manifest, dict[str, bytes]]:
        return self._manifest, self._fitter.files()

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
