"""Train Nath's Siamese network on neighbouring paragraphs."""

from collections import Counter
from collections.abc import Iterator
from functools import partial
from typing import cast

import keras
import numpy as np
import tensorflow as tf

from scd_ray.arrays import Array, pack_weights
from scd_ray.features.pretrained import open_vectors
from scd_ray.features.word_vectors import WordVectors
from scd_ray.models.manifest import Manifest
from scd_ray.models.papers.nath import NathModel, sequences, trimmed, words_of
from scd_ray.pan.problems import Problem
from scd_ray.training.corpus_vectors import train_fasttext
from scd_ray.training.experiment import Experiment, Training, mean_score, scores_of, split
from scd_ray.training.papers.fitting import Batch, fit, likelihood, shuffled_batches
from scd_ray.training.recipe import Recipe
from scd_ray.training.settings import NathSettings


class NathExperiment(Experiment):
    def __init__(self, problems: list[Problem], settings: NathSettings) -> None:
        train, self.development = split(problems, settings)
        paragraphs = [text for problem in train + self.development for text in problem.paragraphs]
        counts = Counter(word for text in paragraphs for word in words_of(text))
        index = {word: number for number, (word, _) in enumerate(counts.most_common(), start=1)}
        if settings.vectors:
            vectors = open_vectors(settings.vectors)
        else:
            lines = (" ".join(words_of(text)) for text in paragraphs)
            vectors = WordVectors(*train_fasttext(lines, model="skipgram", dim=50))
        self.embeddings = np.array(
            [vectors.sum_of([])[0], *(vectors.sum_of([w])[0] for w in index)]
        )
        self.files = {"words.txt": "\n".join(index).encode()}
        self.rows = sequences(paragraphs, index, settings.longest)
        # For each row, whether the next is by another author; -1 where a document ends.
        self.labels = np.array(
            [c for p in train + self.development for c in [*p.changes, -1]], np.float32
        )
        firsts, boundary = np.flatnonzero(self.labels >= 0), sum(len(p.paragraphs) for p in train)
        self.train_pairs, self.development_pairs = (
            firsts[firsts < boundary],
            firsts[firsts >= boundary],
        )
        self.training_data = {"dimensions": vectors.dimensions}

    def start(self, recipe: Recipe) -> Training:
        return _Training(self, recipe)


class _Training(Training):
    def __init__(self, data: NathExperiment, recipe: Recipe) -> None:
        self._data, self._settings = data, cast(NathSettings, recipe.settings)
        keras.utils.set_random_seed(self._settings.seed)
        self._model = NathModel(data.manifest(recipe), data.files)
        self._model.network.embedding.set_weights([data.embeddings])

    def epochs(self) -> Iterator[float]:
        data = self._data
        development = list(self._batches(data.development_pairs, np.random.default_rng(0)))
        draw, spec = (
            partial(self._batches, data.train_pairs),
            tf.TensorSpec((None, 2, None), tf.int32),
        )
        for _ in fit(self._model.network, spec, self._settings, draw, development, likelihood):
            findings = self._model.find([problem.paragraphs for problem in data.development])
            self._model.manifest.scores = scores_of([p.truth for p in data.development], findings)
            yield mean_score(self._model.manifest.scores)

    def finish(self) -> tuple[Manifest, dict[str, bytes]]:
        weights = pack_weights(self._model.network.get_weights())
        return self._model.manifest, {**self._data.files, "weights.npz": weights}

    def _batches(self, firsts: Array, random: np.random.Generator) -> Iterator[Batch]:
        rows, size = self._data.rows, self._settings.batch_size
        lengths = np.count_nonzero(rows, axis=1)
        # Pairs of like length go together, which saves most of the time spent on padding.
        ranked = firsts[np.argsort(np.maximum(lengths[firsts], lengths[firsts + 1]), kind="stable")]
        for batch in shuffled_batches(
            np.array_split(ranked, len(ranked) // (8 * size) + 1), size, random
        ):
            yield (
                trimmed(rows[np.stack([batch, batch + 1], axis=1)]),
                self._data.labels[batch, None],
            )
