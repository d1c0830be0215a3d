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
from scd_ray.training.allpairs.composing import Composer, named_passages
from scd_ray.training.allpairs.examples import Example, cropped, examples_of, remixed
from scd_ray.training.allpairs.fitting import all_pairs_fitter
from scd_ray.training.allpairs.leaks import without_leaks
from scd_ray.training.allpairs.vocabulary import learn_vocabulary
from scd_ray.training.settings import BenchmarkSettings

# The last epochs see the problems as they are, to learn their true order and proportions.
_REMIX_UNTIL = 0.8


class PooledProblems:
    """The problems of all levels, with one vocabulary and one set of features."""

    def __init__(
        self, problems: list[Problem], development: set[int], held_out: Iterable[str] | None
    ) -> None:
        """Learn from all but the problems that are numbered in `development`.

        If `held_out` text is given, any copy of it or of a development problem is left out too.
        """
        texts = [text for problem in problems for text in problem.paragraphs]
        self.examples = examples_of(problems)
        numbers = [number for number in range(len(problems)) if number not in development]
        shared = [self.examples[number] for number in numbers]
        self.counts: dict[str, int] = {}
        if held_out is not None:
            shared, removed = without_leaks(held_out, texts, shared)
            set_aside = (text for number in development for text in problems[number].paragraphs)
            shared, _ = without_leaks(set_aside, texts, shared)
            self.counts["pooled_paragraphs"] = sum(len(example.rows) for example in shared)
            self.counts["removed_as_held_out"] = removed
        self._shared = [example for example in shared if len(example.rows) > 1]
        if not self._shared:
            raise UsageError("every training problem repeats text that is held out")
        learnt_from = [texts[row] for example in self._shared for row in example.rows]
        self.extractor = FeatureExtractor(learn_vocabulary(hash_ngrams(learnt_from)))
        self.features = self.extractor.extract(texts)
        self.inputs = partial(network_inputs, self.features)
        self._passages = named_passages(zip((problems[n] for n in numbers), shared, strict=True))
        self._pretrained: dict[BenchmarkSettings, list[Array]] = {}

    def pretrained(
        self, settings: BenchmarkSettings, progress: Progress = silent
    ) -> list[Array] | None:
        """Return the weights of a network trained on all the levels, if the settings ask."""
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
        """Draw an epoch's examples, given how far training has come, from 0 to 1."""
        share = settings.remix if progress < _REMIX_UNTIL else 0
        drawn = [
            remixed(e, settings.shuffle, random) if random.random() < share else e for e in examples
        ]
        if settings.recomposed and progress < _REMIX_UNTIL and self._composer:
            count = round(settings.recomposed * len(examples))
            drawn += self._composer.draw(count, settings.window, random, settings.two_texts)
        return self.inputs, [cropped(example, settings.window, random) for example in drawn]

    @cached_property
    def _composer(self) -> Composer:
        # Guests come from any site, since the nearest by topic are mostly from the same one.
        return Composer([passage._replace(genre="") for passage in self._passages], self.features)
