"""What the models of a benchmark's levels share: features, and a network pretrained on them all."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property, partial

import numpy as np

from scd_ray.arrays import Array
from scd_ray.errors import UsageError
from scd_ray.features.extractor import FeatureExtractor
from scd_ray.features.ngrams import hash_ngrams
from scd_ray.models.allpairs.inputs import network_inputs
from scd_ray.models.allpairs.windows import Inputs
from scd_ray.pan.problems import Problem
from scd_ray.progress import Progress, silent
from scd_ray.training.allpairs.composing import Composer, Passage, named_passages
from scd_ray.training.allpairs.examples import Example, cropped, examples_of, remixed
from scd_ray.training.allpairs.fitting import all_pairs_fitter
from scd_ray.training.allpairs.overlap import without
from scd_ray.training.allpairs.tells import with_tells
from scd_ray.training.allpairs.vocabulary import learn_vocabulary
from scd_ray.training.settings import BenchmarkSettings

# The last epochs see the problems as they are, to learn their true order and proportions.
_REMIX_UNTIL = 0.8


class PooledProblems:
    def __init__(
        self, problems: list[Problem], aside: set[int], held_out: Iterable[str] | None, tells: bool
    ) -> None:
        """Nothing is learnt from the problems numbered in `aside`. Given `held_out`, nothing is
        learnt from its text or theirs either, wherever else that occurs."""
        texts = [text for problem in problems for text in problem.paragraphs]
        self.examples = examples_of(problems)
        kept = [(p, self.examples[n]) for n, p in enumerate(problems) if n not in aside]
        shared, self.counts = [example for _, example in kept], {}
        if held_out is not None:
            shared, removed = without(held_out, texts, shared)
            shared, _ = without((t for n in aside for t in problems[n].paragraphs), texts, shared)
            self.counts = {
                "pooled_paragraphs": sum(len(example.rows) for example in shared),
                "removed_as_held_out": removed,
            }
        self._shared = [example for example in shared if len(example.rows) > 1]
        if not self._shared:
            raise UsageError("every training problem repeats text that is held out")
        learnt_from = [texts[row] for example in self._shared for row in example.rows]
        vocabulary = learn_vocabulary(hash_ngrams(learnt_from))
        self.features = FeatureExtractor(vocabulary).extract(texts)
        if tells:
            self.features = with_tells(self.features, kept, shared)
        self.extractor = FeatureExtractor(self.features.vocabulary)
        self.inputs = partial(network_inputs, self.features)
        self._passages = named_passages(zip((p for p, _ in kept), shared, strict=True))
        self._pretrained: dict[BenchmarkSettings, list[Array]] = {}

    def pretrained(
        self, settings: BenchmarkSettings, progress: Progress = silent
    ) -> list[Array] | None:
        if (epochs := settings.pretraining_epochs) and settings not in self._pretrained:
            fitter = all_pairs_fitter(replace(settings, epochs=epochs), self.extractor)
            fitter.fit(partial(self.draw, self._shared, settings), partial(progress, "Pretraining"))
            self._pretrained[settings] = fitter.network.get_weights()
        return self._pretrained.get(settings)

    def draw(
        self,
        examples: Sequence[Example],
        settings: BenchmarkSettings,
        progress: float,
        random: np.random.Generator,
    ) -> tuple[Inputs, list[Example]]:
        share = settings.remix * (progress < _REMIX_UNTIL)
        drawn = [
            remixed(e, settings.shuffle, random) if random.random() < share else e for e in examples
        ]
        if settings.recomposed and progress < _REMIX_UNTIL and self._composer:
            count = round(settings.recomposed * len(examples))
            drawn += self._composer.draw(count, settings.window, random, settings.two_texts)
        return self.inputs, [cropped(example, settings.window, random) for example in drawn]

    @cached_property
    def _composer(self) -> Composer:
        # Neighbours then come from one fold, whose tells know none of them.
        by_fold: list[Passage] = sorted(
            self._passages, key=lambda p: self.features.tables[p.rows[0]]
        )
        return Composer([passage._replace(genre="") for passage in by_fold], self.features)
