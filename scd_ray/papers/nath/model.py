"""Nath (2021): a Siamese BiLSTM or BiGRU over the words of two paragraphs."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from keras import layers, ops

from scd_ray.arrays import Array, unpack_weights
from scd_ray.models.manifest import Manifest
from scd_ray.papers.pairwise import PairwiseModel, in_chunks

_WORD = re.compile(r"(?:[^\W_]|')+")


def _cosine(one: Any, other: Any) -> Any:
    return 1 - ops.sum(tf.nn.l2_normalize(one, -1) * tf.nn.l2_normalize(other, -1), axis=-1)


def _manhattan(one: Any, other: Any) -> Any:
    return ops.sum(ops.abs(one - other), axis=-1)


def _matusita(one: Any, other: Any) -> Any:
    # It compares distributions. The paper does not say how it gets them; softmax does here.
    roots = ops.sqrt(ops.softmax(one)) - ops.sqrt(ops.softmax(other))
    return ops.sqrt(ops.sum(ops.square(roots), axis=-1) + 1e-12)


DISTANCES = {"cosine": _cosine, "manhattan": _manhattan, "matusita": _matusita}
CELLS = {"lstm": layers.LSTM, "gru": layers.GRU}


def words_of(paragraph: str) -> list[str]:
    """Split a paragraph into lower-case words, without any punctuation but the apostrophe."""
    return _WORD.findall(paragraph.lower())


def sequences(paragraphs: Sequence[str], index: Mapping[str, int], longest: int) -> Array:
    """Return (paragraphs, longest) of word numbers from 1, then zeros. It drops unknown words."""
    rows = np.zeros((len(paragraphs), longest), np.int32)
    for row, text in zip(rows, paragraphs, strict=True):
        numbers = [index[word] for word in words_of(text) if word in index][:longest]
        row[: len(numbers)] = numbers
    return rows


def trimmed(rows: Array) -> Array:
    """Cut off the padding that all rows share. It is masked, so this only saves time."""
    return rows[..., : max(1, np.count_nonzero(rows, axis=-1).max())]


class Siamese(keras.Model):
    """The network, from (pairs, 2, words) to the probability of a change."""

    def __init__(self, vocabulary: int, dimensions: int, settings: Mapping[str, Any]) -> None:
        super().__init__()
        self.embedding = layers.Embedding(
            vocabulary, dimensions, trainable=settings["train_embeddings"]
        )
        self.recurrent = layers.Bidirectional(CELLS[settings["cell"]](settings["units"]))
        # They obey the mask, yet Keras warns that they do not.
        for layer in (self.recurrent, self.recurrent.forward_layer, self.recurrent.backward_layer):
            layer.supports_masking = True
        self.distance = DISTANCES[settings["distance"]]
        # One weight learns slowly, so it starts with the right sign and size.
        slope = 0.2 if settings["distance"] == "manhattan" else 4.0
        self.decision = layers.Dense(
            1,
            "sigmoid",
            kernel_initializer=keras.initializers.Constant(slope),
            bias_initializer=keras.initializers.Constant(-1.0),
        )
        self(np.ones((1, 2, 1), np.int32))

    def encode(self, words: Any) -> Any:
        """Turn (paragraphs, words) of word numbers into a vector for each paragraph."""
        return self.recurrent(self.embedding(words), mask=words > 0)

    def judge(self, pairs: Any) -> Any:
        """Turn (pairs, 2, units) of vectors into the probability of a change."""
        return self.decision(self.distance(pairs[:, 0], pairs[:, 1])[:, None])

    def call(self, pairs: Any) -> Any:
        encoded = self.encode(tf.reshape(pairs, (-1, tf.shape(pairs)[2])))
        return self.judge(tf.reshape(encoded, (-1, 2, encoded.shape[-1])))


class NathModel(PairwiseModel):
    """Finds a change wherever the network tells two neighbours apart."""

    def __init__(self, manifest: Manifest, files: Mapping[str, bytes]) -> None:
        super().__init__(manifest)
        words = files["words.txt"].decode().split("\n")
        self._index = {word: number for number, word in enumerate(words, start=1)}
        self.network = Siamese(
            len(words) + 1, manifest.training_data["dimensions"], manifest.settings
        )
        if "weights.npz" in files:
            self.network.set_weights(unpack_weights(files["weights.npz"]))
        words_spec = tf.TensorSpec((None, None), tf.int32)
        self._encode = tf.function(
            self.network.encode, input_signature=[words_spec], autograph=False
        )

    def encode(self, documents: list[list[str]]) -> Array:
        paragraphs = [text for document in documents for text in document]
        rows = sequences(paragraphs, self._index, self.manifest.settings["longest"])
        order = np.argsort(np.count_nonzero(rows, axis=1), kind="stable")
        encoded = in_chunks(lambda chunk: self._encode(trimmed(chunk)).numpy(), rows[order], 256)
        return encoded[np.argsort(order)]

    def judge_pairs(self, pairs: Array) -> Array:
        return np.asarray(self.network.judge(tf.constant(pairs)))[:, 0]

    def judge_documents(self, documents: list[Array]) -> tuple[Array, list[Array]]:
        pairs = np.concatenate([np.stack([rows[:-1], rows[1:]], axis=1) for rows in documents])
        ends = np.cumsum([len(rows) - 1 for rows in documents])
        changes = np.split(self.judge_pairs(pairs), ends[:-1])
        return np.array([gaps.max() for gaps in changes]), changes
