"""Train Nath's Siamese network on neighbouring paragraphs."""

from collections import Counter
from collections.abc import Iterator
from functools import partial
from typing import cast

import keras
import numpy as np
import tensorflow as tf

from scd_ray.arrays import Array, pack_weights
from scd_ray.models.manifest import Manifest
from scd_ray.papers.fitting import Batch, fit, likelihood, shuffled_batches
from scd_ray.papers.nath.model import NathModel, sequences, trimmed, words_of
from scd_ray.papers.settings import NathSettings
from scd_ray.papers.vector_files import open_vectors
from scd_ray.papers.word_vectors import WordVectors
from scd_ray.progress import Progress, silent
from scd_ray.training.corpus_vectors import train_fasttext
from scd_ray.training.data import ProblemSet
from scd_ray.training.experiment import Experiment, Training, mean_score, scores_of, split
from scd_ray.training.recipe import Recipe


class NathExperiment(Experiment):
    """The problems' paragraphs as rows of word numbers, and their neighbouring pairs."""

    def __init__(self, data: ProblemSet, settings: NathSettings) -> None:
        super().__init__(data, settings)
        train, self.development = split(data.enough_problems(), settings)
        paragraphs = [text for problem in train + self.development for text in problem.paragraphs]
        counts = Counter(word for text in paragraphs for word in words_of(text))
        index = {word: number for number, (word, _) in enumerate(counts.most_common(), start=1)}
        if settings.vectors:
            vectors = open_vectors(settings.vectors)
        else:
            lines = (" ".join(words_of(text)) for text in paragraphs)
            vectors = WordVectors(*train_fasttext(lines, model="skipgram", dim=50))
        padding = np.zeros(vectors.dimensions, np.float32)
        self.embeddings = np.array([padding, *(vectors.sum_of([word])[0] for word in index)])
        self.files = {"words.txt": "\n".join(index).encode()}
        self.rows = sequences(paragraphs, index, settings.longest)
        # For each row, whether the next is by another author; -1 where a document ends.
        self.labels = np.array(
            [c for p in train + self.development for c in [*p.changes, -1]], np.float32
        )
        # A pair is known by its first row.
        pairs, training_rows = (
            np.flatnonzero(self.labels >= 0),
            sum(len(p.paragraphs) for p in train),
        )
        self.train_pairs = pairs[pairs < training_rows]
        self.development_pairs = pairs[pairs >= training_rows]
        self.training_data = {"dimensions": vectors.dimensions}

    def start(self, recipe: Recipe, progress: Progress = silent) -> Training:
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
        network, rate = self._model.network, self._settings.learning_rate
        for _ in fit(network, spec, self._settings, rate, draw, development, likelihood):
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
        groups = np.array_split(ranked, len(ranked) // (8 * size) + 1)
        for batch in shuffled_batches(groups, size, random):
            pairs = np.stack([batch, batch + 1], axis=1)
            yield trimmed(rows[pairs]), self._data.labels[batch, None]
