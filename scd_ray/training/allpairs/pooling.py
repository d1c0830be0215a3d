"""What the models of a benchmark's levels share: features, and a network pretrained on them all."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property, partial

import numpy as np

from scd_ray.arrays import Array
from scd_ray.errors import UsageError
from scd_ray.features.fitting import learn_vocabulary
from scd_ray.features.grams import cut
from scd_ray.features.vocabulary import Described
from scd_ray.pan.problems import Problem
from scd_ray.progress import Progress, silent
from scd_ray.training.allpairs.composing import Composer, Passage, named_passages
from scd_ray.training.allpairs.examples import Example, cropped, examples_of, remixed
from scd_ray.training.allpairs.fitting import Fitter
from scd_ray.training.allpairs.overlap import without
from scd_ray.training.allpairs.tells import with_tells
from scd_ray.training.settings import AllPairsSettings

# The last epochs see the problems as they are, to learn their true order and proportions.
_REMIX_UNTIL = 0.8


class Pooled:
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
        self.vocabulary = learn_vocabulary(cut([texts[r] for e in self._shared for r in e.rows]))
        self.pool = self.vocabulary.describe(cut(texts))
        if tells:
            self.vocabulary, self.pool = with_tells(self.vocabulary, self.pool, kept, shared)
        self._passages = named_passages(zip((p for p, _ in kept), shared, strict=True))
        self._pretrained: dict[AllPairsSettings, list[Array]] = {}

    def pretrained(
        self, settings: AllPairsSettings, progress: Progress = silent
    ) -> list[Array] | None:
        if (epochs := settings.pretraining_epochs) and settings not in self._pretrained:
            fitter = Fitter(replace(settings, epochs=epochs), self.vocabulary)
            fitter.fit(partial(self.draw, self._shared, settings), partial(progress, "Pretraining"))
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
        if settings.recomposed and progress < _REMIX_UNTIL and self._composer:
            count = round(settings.recomposed * len(examples))
            drawn += self._composer.draw(count, settings.window, random, settings.two_texts)
        return self.pool, [cropped(example, settings.window, random) for example in drawn]

    @cached_property
    def _composer(self) -> Composer:
        # Neighbours then come from one fold, whose tells know none of them.
        by_fold: list[Passage] = sorted(self._passages, key=lambda p: self.pool.tables[p.rows[0]])
        return Composer([passage._replace(genre="") for passage in by_fold], self.pool)
