"""Train the main model for real documents, on problems composed from texts of known authors."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict
from random import Random
from typing import cast

import numpy as np

from scd_ray.arrays import Array
from scd_ray.errors import UsageError
from scd_ray.features.fitting import learn_vocabulary
from scd_ray.features.grams import cut
from scd_ray.features.normal import normalised
from scd_ray.features.vocabulary import Described
from scd_ray.models.allpairs.windows import believe
from scd_ray.models.manifest import Manifest
from scd_ray.training.allpairs.calibration import Outcomes, for_real_documents, with_length_penalty
from scd_ray.training.allpairs.composing import Composer, passages_of
from scd_ray.training.allpairs.examples import Example
from scd_ray.training.allpairs.fitting import Fitter
from scd_ray.training.allpairs.restyling import restyled
from scd_ray.training.allpairs.sources import PAN_GENRE, Source
from scd_ray.training.experiment import Experiment, Training, split
from scd_ray.training.recipe import Recipe
from scd_ray.training.settings import AllPairsSettings


class GeneralExperiment(Experiment):
    def __init__(self, sources: list[Source], settings: AllPairsSettings) -> None:
        sources = [source for source in sources if source.paragraphs]
        texts = Counter(source.genre for source in sources)
        # PAN's problems lend many authors, but are not what the model is for.
        genres = sorted(texts.keys() - {PAN_GENRE} or texts)
        held: set[str] = set()
        for genre in genres:
            authors = sorted({source.author for source in sources if source.genre == genre})
            held.update(split(authors, settings, fewest=2)[1])
        if not held:
            raise _too_few()
        self.texts = [normalised(text) for source in sources for text in source.paragraphs]
        grams = cut(self.texts)
        self.vocabulary = learn_vocabulary(grams)
        self.pool = self.vocabulary.describe(grams)
        passages = passages_of(sources)
        train = [passage for passage in passages if passage.author not in held]
        self.prose = Composer([passage for passage in train if passage.genre in genres], self.pool)
        self.pan = Composer(
            [passage for passage in train if passage.genre not in genres], self.pool
        )
        self.held = [passage for passage in passages if passage.author in held]
        self.development = Composer(self.held, self.pool)
        if not self.prose or not self.development:
            raise _too_few()
        self.training_data = {
            "texts": dict(sorted(texts.items())),
            "development_authors": len(held),
        }

    def start(self, recipe: Recipe) -> Training:
        return _Training(self, recipe)


class _Training(Training):
    def __init__(self, data: GeneralExperiment, recipe: Recipe) -> None:
        self._data, self._manifest = data, data.manifest(recipe)
        self._settings = cast(AllPairsSettings, recipe.settings)
        self._fitter = Fitter(self._settings, data.vocabulary)

    def epochs(self) -> Iterator[float]:
        for _ in self._fitter.epochs(self._draw):
            yield self._outcomes(self._settings.problems_per_epoch // 5 + 100).auc()

    def finish(self) -> tuple[Manifest, dict[str, bytes]]:
        settings = self._settings
        outcomes = self._outcomes(2 * settings.problems_per_epoch + 100)
        point = for_real_documents(outcomes, settings.false_alarm_rate, settings.multi_author_share)
        point = with_length_penalty(point, self._full_windows())
        self._manifest.operating_point = asdict(point)
        self._manifest.scores = {
            "AUC": round(outcomes.auc(), 4),
            "found": round(outcomes.found_at(point.threshold), 4),
        }
        return self._manifest, self._fitter.files()

    def _draw(self, _: float, random: np.random.Generator) -> tuple[Described, list[Example]]:
        data, settings = self._data, self._settings
        lent = int(settings.pan_share * settings.problems_per_epoch) if data.pan else 0
        examples = [
            example
            for composer, count in (
                (data.prose, settings.problems_per_epoch - lent),
                (data.pan, lent),
            )
            if count
            for example in composer.draw(
                count, settings.window, random, settings.two_texts, settings.strangers
            )
        ]
        texts, examples = restyled(examples, data.texts, settings, Random(random.random()))
        return data.vocabulary.describe(cut(texts)), examples

    def _full_windows(self) -> Array:
        data, size = self._data, self._settings.window
        windows = [
            p.rows[at : at + size] for p in data.held for at in range(0, len(p.rows) - size + 1, 2)
        ]
        beliefs = believe(self._fitter.forward, data.vocabulary, data.pool, windows)
        return np.concatenate([[], *(belief.scores for belief in beliefs)])

    def _outcomes(self, count: int) -> Outcomes:
        data, random = self._data, np.random.default_rng(0)
        examples = data.development.draw(count, self._settings.window, random)
        return Outcomes(self._fitter.forward, data.vocabulary, data.pool, examples)


def _too_few() -> UsageError:
    return UsageError(
        "too few source texts: a genre needs at least four authors, with texts of two paragraphs "
        'or more, in a .jsonl file whose lines hold "author" and "paragraphs"'
    )
