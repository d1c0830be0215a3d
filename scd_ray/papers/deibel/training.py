"""Train Deibel and Löfflad's two networks, side by side."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import zip_longest
from typing import Any, cast

import keras
import numpy as np
import tensorflow as tf

from scd_ray.arrays import Array, by_size, pack, pack_weights
from scd_ray.models.manifest import Manifest
from scd_ray.papers.deibel.complexity import words_in
from scd_ray.papers.deibel.model import DeibelModel, averaged, describe, fingerprint_of
from scd_ray.papers.fitting import Batch, fit, macro_f1, shuffled_batches
from scd_ray.papers.settings import DeibelSettings
from scd_ray.papers.vector_files import open_vectors
from scd_ray.papers.word_vectors import WordVectors
from scd_ray.progress import Progress, silent
from scd_ray.training.corpus_vectors import train_fasttext
from scd_ray.training.data import ProblemSet
from scd_ray.training.experiment import Experiment, Training, mean_score, scores_of, split
from scd_ray.training.recipe import Recipe

_AS_IN_THE_PAPER = {"model": "cbow", "dim": 300, "minn": 5, "maxn": 5, "ws": 5, "neg": 10}
_VECTOR_EPOCHS = 15  # a corpus of problems is tiny beside the web text that the paper's vectors saw
_MLP_BATCH = 32  # Keras's default; the paper gives a batch size for the BiLSTM alone


class DeibelExperiment(Experiment):
    """The problems' paragraphs as rows of measures and word vectors."""

    def __init__(self, data: ProblemSet, settings: DeibelSettings) -> None:
        super().__init__(data, settings)
        problems = data.enough_problems()
        paragraphs = [text for problem in problems for text in problem.paragraphs]
        self.files = {}
        if settings.vectors:
            vectors = open_vectors(settings.vectors)
        else:
            lines = (" ".join(words_in(text.lower())) for text in paragraphs)
            words, matrix = train_fasttext(lines, epoch=_VECTOR_EPOCHS, **_AS_IN_THE_PAPER)
            self.files["vectors.npz"] = WordVectors.packed(words, matrix)
            vectors = WordVectors.unpacked(self.files["vectors.npz"])
        self.rows = describe(paragraphs, vectors)
        inputs = averaged(self.rows)
        self.files["scales.npz"] = pack({"mean": inputs.mean(0), "deviation": inputs.std(0) + 1e-6})
        self.truths = [problem.truth for problem in problems]
        self.ends = np.cumsum([len(problem.paragraphs) for problem in problems])
        self.train, self.development = split(range(len(problems)), settings)
        self.training_data = {"dimensions": vectors.dimensions, "vectors": fingerprint_of(vectors)}

    def start(self, recipe: Recipe, progress: Progress = silent) -> Training:
        return _Training(self, recipe)


class _Training(Training):
    def __init__(self, data: DeibelExperiment, recipe: Recipe) -> None:
        self._data, self._settings = data, cast(DeibelSettings, recipe.settings)
        keras.utils.set_random_seed(self._settings.seed)
        self._model = DeibelModel(data.manifest(recipe), data.files)
        self._documents = np.split(data.rows, data.ends[:-1])

    def epochs(self) -> Iterator[float]:
        data, model, settings = self._data, self._model, self._settings
        mlp = self._fit(model.mlp, self._mlp_batches, _MLP_BATCH, settings.learning_rate)
        lstm = self._fit(
            model.lstm, self._lstm_batches, settings.batch_size, settings.lstm_learning_rate
        )
        development = [self._documents[number] for number in data.development]
        truths = [data.truths[number] for number in data.development]
        for _ in zip_longest(mlp, lstm):  # each stops early by itself
            findings = model.find_in(np.concatenate(development), list(map(len, development)))
            model.manifest.scores = scores_of(truths, findings)
            yield mean_score(model.manifest.scores)

    def finish(self) -> tuple[Manifest, dict[str, bytes]]:
        return self._model.manifest, {
            **self._data.files,
            "mlp.npz": pack_weights(self._model.mlp.get_weights()),
            "lstm.npz": pack_weights(self._model.lstm.get_weights()),
        }

    def _fit(
        self, network: Any, batches: Callable[..., Iterator[Batch]], size: int, rate: float
    ) -> Iterator[None]:
        development = list(batches(self._data.development, 256, np.random.default_rng(0)))
        spec, draw = tf.TensorSpec(network.input_shape), partial(batches, self._data.train, size)
        return fit(network, spec, self._settings, rate, draw, development, macro_f1)

    def _mlp_batches(
        self, numbers: list[int], size: int, random: np.random.Generator
    ) -> Iterator[Batch]:
        for batch in shuffled_batches([numbers], size, random):
            inputs = np.array([self._model.document_input(self._documents[n]) for n in batch])
            yield inputs, np.array([[self._changes(n).max()] for n in batch])

    def _lstm_batches(
        self, numbers: list[int], size: int, random: np.random.Generator
    ) -> Iterator[Batch]:
        by_length = by_size([self._documents[number] for number in numbers])
        groups = [[numbers[at] for at in group] for group in by_length.values()]
        for batch in shuffled_batches(groups, size, random):
            inputs = self._model.paragraph_inputs(np.array([self._documents[n] for n in batch]))
            yield inputs, np.array([self._changes(n) for n in batch])

    def _changes(self, number: int) -> Array:
        return np.array(self._data.truths[number]["changes"], np.float32)
