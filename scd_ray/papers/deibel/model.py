"""Deibel and Löfflad (2021): an MLP on a document's embedding, a BiLSTM over its paragraphs."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from keras import layers

from scd_ray.arrays import Array, by_size, unpack, unpack_weights
from scd_ray.errors import UsageError
from scd_ray.models.manifest import Manifest
from scd_ray.papers.deibel.complexity import Complexity, complexity, words_in
from scd_ray.papers.pairwise import PairwiseModel
from scd_ray.papers.vector_files import open_vectors
from scd_ray.papers.word_vectors import WordVectors

_ROW_LENGTH = 3  # at 1, the gates stay so near linear that they hardly learn to compare
_MEASURES = len(Complexity._fields)


def describe(paragraphs: list[str], vectors: WordVectors) -> Array:
    """Return a row for each paragraph: its measures, its word vectors' sum, and their number."""
    rows = np.empty((len(paragraphs), _MEASURES + vectors.dimensions + 1), np.float32)
    for row, text in zip(rows, paragraphs, strict=True):
        row[:_MEASURES] = complexity(text)
        row[_MEASURES:-1], row[-1] = vectors.sum_of(words_in(text))
    return rows


def averaged(rows: Array) -> Array:
    """Turn rows of `describe` into the measures and the mean word vector."""
    mean = rows[..., _MEASURES:-1] / np.maximum(rows[..., -1:], 1)
    return np.concatenate([rows[..., :_MEASURES], mean], axis=-1)


def fingerprint_of(vectors: WordVectors) -> list[float]:
    """Return a few numbers that tell one vector file from another, wherever it is kept."""
    total, _ = vectors.sum_of(["the", "of", "and", "a", "style"])
    return [vectors.dimensions, *total[:4].astype(float).round(3).tolist()]


class DeibelModel(PairwiseModel):
    """The MLP and the BiLSTM. As in the paper, the MLP's verdict may disagree with the changes."""

    def __init__(self, manifest: Manifest, files: Mapping[str, bytes]) -> None:
        super().__init__(manifest)
        self._files, settings = files, manifest.settings
        dimensions = manifest.training_data["dimensions"]
        widths = [settings[f"width{layer}"] for layer in (1, 2, 3)]
        self.mlp = keras.Sequential(
            [
                keras.Input((dimensions,)),
                *(layers.Dense(width, "relu") for width in widths),
                layers.Dense(1, "sigmoid"),
            ]
        )
        # A batch holds documents of one length, so there is no padding to mask.
        width = _MEASURES * settings["features"] + dimensions * settings["embeddings"]
        self.lstm = keras.Sequential(
            [
                keras.Input((None, width)),
                layers.Bidirectional(layers.LSTM(settings["units"], return_sequences=True)),
                layers.Bidirectional(layers.LSTM(settings["units"], return_sequences=True)),
                layers.Dense(1, "sigmoid"),
            ]
        )
        self._scales = unpack(files["scales.npz"])
        if "mlp.npz" in files:
            self.mlp.set_weights(unpack_weights(files["mlp.npz"]))
            self.lstm.set_weights(unpack_weights(files["lstm.npz"]))
        self._mlp, self._lstm = _traced(self.mlp), _traced(self.lstm)

    @cached_property
    def _vectors(self) -> WordVectors:
        address = self.manifest.settings["vectors"]
        if not address:
            return WordVectors.unpacked(self._files["vectors.npz"])
        vectors = open_vectors(address)
        if fingerprint_of(vectors) != self.manifest.training_data["vectors"]:
            raise UsageError(f"{address} is not the vector file that this model was trained with")
        return vectors

    def encode(self, documents: list[list[str]]) -> Array:
        return describe([text for document in documents for text in document], self._vectors)

    def document_input(self, rows: Array) -> Array:
        """Return the MLP's input: the document's mean word vector, at unit length."""
        return _unit(self._standardised(rows.sum(axis=-2))[..., _MEASURES:])

    def paragraph_inputs(self, rows: Array) -> Array:
        """Return the BiLSTM's inputs: the measures, the mean word vectors, or both."""
        settings = self.manifest.settings
        start = 0 if settings["features"] else _MEASURES
        end = None if settings["embeddings"] else _MEASURES
        return _ROW_LENGTH * _unit(self._standardised(rows)[..., start:end])

    def _standardised(self, rows: Array) -> Array:
        # Without this, sentence length would be nearly all of a row of unit length.
        return np.asarray((averaged(rows) - self._scales["mean"]) / self._scales["deviation"])

    def judge_pairs(self, pairs: Array) -> Array:
        return self._changes(pairs)[:, 0]

    def judge_documents(self, documents: list[Array]) -> tuple[Array, list[Array]]:
        changes: dict[int, Array] = {}
        for numbers in by_size(documents).values():
            batch = np.array([documents[number] for number in numbers])
            changes.update(zip(numbers, self._changes(batch), strict=True))
        several = self._mlp(np.array([self.document_input(rows) for rows in documents]))
        return several.numpy()[:, 0], [changes[number] for number in range(len(documents))]

    def _changes(self, batch: Array) -> Array:
        return np.asarray(self._lstm(self.paragraph_inputs(batch)))[:, 1:, 0]


def _traced(network: Any) -> Any:
    return tf.function(
        network, input_signature=[tf.TensorSpec(network.input_shape)], autograph=False
    )


def _unit(rows: Array) -> Array:
    return np.asarray(rows / np.maximum(np.linalg.norm(rows, axis=-1, keepdims=True), 1e-9))
