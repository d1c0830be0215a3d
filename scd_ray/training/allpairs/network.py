"""The all-pairs network, in Keras."""

from typing import Any

import keras
import numpy as np
import tensorflow as tf
from keras.layers import Dense, Dropout

from scd_ray.arrays import Array

Tensor = Any
COUNTS = 6  # the last stands for that many authors or more
_MESSAGE = 24


class Linear(Dense):
    """A dense layer run as one matrix product, which is much faster than one for each pair."""

    def call(self, inputs: Tensor) -> Tensor:
        flat = super().call(tf.reshape(inputs, (-1, inputs.shape[-1])))
        return tf.reshape(flat, (-1, tf.shape(inputs)[1], self.units))


class Block(keras.Layer):
    """Lets each pair see how its two paragraphs compare with all the others."""

    def __init__(self, width: int, dropout: float) -> None:
        super().__init__()
        self.message = Linear(_MESSAGE, "tanh")
        self.hidden = Linear(2 * width, "relu")
        self.update = Linear(width, kernel_initializer="zeros")
        self.dropout = Dropout(dropout, noise_shape=(1, None, None))

    def call(self, state: Tensor, layout: dict[str, Tensor], training: bool = False) -> Tensor:
        first, second, around = layout["first"], layout["second"], layout["around"]
        message = self.message(state)
        spare = tf.zeros_like(message[:1])
        message = tf.concat([message, spare + 1, spare], axis=0)
        matrix = tf.gather(message, layout["cells"])  # (paragraphs, paragraphs, windows, message)
        via_third = tf.reduce_mean(tf.gather(matrix, first) * tf.gather(matrix, second), axis=1)
        rows = tf.reduce_mean(matrix, axis=1)
        row1, row2 = tf.gather(rows, first), tf.gather(rows, second)
        seen = [
            state,
            2 * via_third,
            row1 + row2,
            2 * tf.abs(row1 - row2),
            tf.gather(message, around[0]) + tf.gather(message, around[1]),
            tf.gather(message, around[2]) + tf.gather(message, around[3]),
        ]
        hidden = self.hidden(tf.concat(seen, axis=-1))
        return state + self.dropout(self.update(hidden), training=training)


class Network(keras.Model):
    """Gives (pairs, windows) same-author logits and (windows, COUNTS) author-count logits."""

    def __init__(
        self, width: int, blocks: int, projection: int, dropout: float, reads_topic: bool
    ) -> None:
        super().__init__()
        self.reads_topic = reads_topic
        # A window's paragraphs all lose the same units, or they would differ more than in use.
        self.drop = Dropout(dropout, noise_shape=(1, None, None))
        self.encode, self.project = Linear(2 * projection, "relu"), Linear(projection)
        self.as_first, self.as_second = Linear(width), Linear(width)
        self.agreement = Linear(16, kernel_initializer=keras.initializers.Constant(0.0))
        self.compare, self.place = Linear(width), Dense(width)
        self.blocks = [Block(width, dropout / 3) for _ in range(blocks)]
        self.readout, self.same_author = Linear(width, "relu"), Linear(1)
        self.count = keras.Sequential([Dense(2 * width, "relu"), Dense(COUNTS)])

    def call(self, inputs: dict[str, Tensor], training: bool = False) -> tuple[Tensor, Tensor]:
        first, second, profiles = inputs["first"], inputs["second"], inputs["profiles"]
        own = tf.concat([profiles, 8 * inputs["topics"]], -1) if self.reads_topic else profiles
        hidden = self.encode(self.drop(own, training=training))
        style = self.project(self.drop(hidden, training=training))
        style1, style2 = tf.gather(style, first), tf.gather(style, second)
        # One weight a habit for "both depart from the window's norm in the same direction".
        unusual = profiles - tf.reduce_mean(profiles, axis=0, keepdims=True)
        agreement = self.agreement(
            tf.gather(self.drop(unusual, training=training), first) * tf.gather(unusual, second)
        )
        evidence = [inputs["similarities"], agreement, style1 * style2, tf.abs(style1 - style2)]
        state = (
            self.compare(tf.concat(evidence, axis=-1))
            + tf.gather(self.as_first(style), first)
            + tf.gather(self.as_second(style), second)
            + self.place(inputs["places"])[:, None]
        )
        layout = {name: inputs[name] for name in ("first", "second", "cells", "around")}
        for block in self.blocks:
            state = block(state, layout, training=training)
        state = self.readout(state)
        pooled = tf.concat([tf.reduce_mean(state, axis=0), tf.reduce_max(state, axis=0)], axis=-1)
        return self.same_author(state)[..., 0], self.count(pooled)


def signature(inputs: dict[str, Array]) -> dict[str, Any]:
    """Describe a network's inputs for any number and size of windows, given one example."""
    # Only the last axis of a float array has a fixed length: it holds the features.
    return {
        name: tf.TensorSpec(
            [None] * (array.ndim - 1) + [array.shape[-1] if array.dtype == np.float32 else None],
            array.dtype,
            name,
        )
        for name, array in inputs.items()
    }


def export(network: keras.Model, specs: dict[str, Any]) -> bytes:
    """Convert a network to an ONNX graph, which scores without the cost of importing TensorFlow."""
    import tf2onnx

    forward = tf.function(lambda *inputs: network(dict(zip(specs, inputs, strict=True))))
    graph, _ = tf2onnx.convert.from_function(forward, list(specs.values()), opset=18)
    return bytes(graph.SerializeToString())
