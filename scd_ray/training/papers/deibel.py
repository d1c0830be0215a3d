"""Train Deibel and Löfflad's two networks, side by side."""

from collections.abc import Iterator
from functools import partial
from itertools import zip_longest
from typing import cast

import keras
import numpy as np
import tensorflow as tf

from scd_ray.arrays import Array, by_size, pack, pack_weights
from scd_ray.features.complexity import words_in
from scd_ray.features.pretrained import open_vectors
from scd_ray.features.word_vectors import WordVectors
from scd_ray.models.manifest import Manifest
from scd_ray.models.papers.deibel import DeibelModel, averaged, describe, vectors_mark
from scd_ray.pan.problems import Problem
from scd_ray.training.corpus_vectors import train_fasttext
from scd_ray.training.experiment import Experiment, Training, mean_score, scores_of, split
from scd_ray.training.papers.fitting import Batch, fit, macro_f1, shuffled_batches
from scd_ray.training.recipe import Recipe
from scd_ray.training.settings import DeibelSettings

_AS_IN_THE_PAPER = {"model": "cbow", "dim": 300, "minn": 5, "maxn": 5, "ws": 5, "neg": 10}
_MLP_BATCH = 32  # Keras's default; the paper gives a batch size for the BiLSTM alone


class DeibelExperiment(Experiment):
    def __init__(self, problems: list[Problem], settings: DeibelSettings) -> None:
        paragraphs = [text for problem in problems for text in problem.paragraphs]
        self.files = {}
        if settings.vectors:
            vectors = open_vectors(settings.vectors)
        else:
            lines = (" ".join(words_in(text.lower())) for text in paragraphs)
            self.files["vectors.npz"] = WordVectors.packed(
                *train_fasttext(lines, **_AS_IN_THE_PAPER)
            )
            vectors = WordVectors.unpacked(self.files["vectors.npz"])
        self.rows = describe(paragraphs, vectors)
        inputs = averaged(self.rows)
        self.files["scales.npz"] = pack({"mean": inputs.mean(0), "deviation": inputs.std(0) + 1e-6})
        self.truths = [problem.truth for problem in problems]
        self.ends = np.cumsum([len(problem.paragraphs) for problem in problems])
        self.train, self.development = split(range(len(problems)), settings)
        self.training_data = {"dimensions": vectors.dimensions, "vectors": vectors_mark(vectors)}

    def start(self, recipe: Recipe) -> Training:
        return _Training(self, recipe)


class _Training(Training):
    def __init__(self, data: DeibelExperiment, recipe: Recipe) -> None:
        self._data, self._settings = data, cast(DeibelSettings, recipe.settings)
        keras.utils.set_random_seed(self._settings.seed)
        self._model = DeibelModel(data.manifest(recipe), data.files)
        self._documents = np.split(data.rows, data.ends[:-1])

    def epochs(self) -> Iterator[float]:
        data, fits = self._data, []
        for network, batches, size in (
            (self._model.mlp, self._mlp_batches, _MLP_BATCH),
            (self._model.lstm, self._lstm_batches, self._settings.batch_size),
        ):
            development = list(batches(data.development, 256, np.random.default_rng(0)))
            spec = tf.TensorSpec(network.input_shape)
            fits.append(
                fit(
                    network,
                    spec,
                    self._settings,
                    partial(batches, data.train, size),
                    development,
                    macro_f1,
                )
            )
        held = [self._documents[number] for number in data.development]
        for _ in zip_longest(*fits):
            findings = self._model.find_in(np.concatenate(held), [len(rows) for rows in held])
            self._model.manifest.scores = scores_of(
                [data.truths[n] for n in data.development], findings
            )
            yield mean_score(self._model.manifest.scores)

    def finish(self) -> tuple[Manifest, dict[str, bytes]]:
        return self._model.manifest, {
            **self._data.files,
            "mlp.npz": pack_weights(self._model.mlp.get_weights()),
            "lstm.npz": pack_weights(self._model.lstm.get_weights()),
        }

    def _mlp_batches(
        self, numbers: list[int], size: int, random: np.random.Generator
    ) -> Iterator[Batch]:
        for batch in shuffled_batches([numbers], size, random):
            inputs = np.array([self._model.document_input(self._documents[n]) for n in batch])
            yield inputs, np.array([[self._changes(n).max()] for n in batch])

    def _lstm_batches(
        self, numbers: list[int], size: int, random: np.random.Generator
    ) -> Iterator[Batch]:
        alike = by_size([self._documents[number] for number in numbers]).values()
        for batch in shuffled_batches(
            ([numbers[at] for at in group] for group in alike), size, random
        ):
            inputs = self._model.paragraph_inputs(np.array([self._documents[n] for n in batch]))
            yield inputs, np.array([self._changes(n) for n in batch])

    def _changes(self, number: int) -> Array:
        return np.array(self._data.truths[number]["changes"], np.float32)
