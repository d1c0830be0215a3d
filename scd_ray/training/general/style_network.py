"""The style network, in Keras: it looks for paragraphs whose style is far from the rest.

It never sees which words two paragraphs share, so a passage on the same subject cannot hide.
"""

import keras
import tensorflow as tf
from keras.layers import Dense, Dropout

from scd_ray.features.style import REGISTERS
from scd_ray.training.allpairs.network import COUNTS, Linear, Tensor

_WIDTH, _BLOCKS, _SQUARES = 32, 2, 16


class ContextBlock(keras.Layer):
    """Lets each paragraph see its neighbours and the whole window."""

    def __init__(self) -> None:
        super().__init__()
        self.near, self.whole = Linear(2 * _WIDTH), Dense(2 * _WIDTH)
        self.update = Linear(_WIDTH, kernel_initializer="zeros")

    def call(self, state: Tensor) -> Tensor:
        edge = tf.zeros_like(state[:1])
        neighbours = tf.concat([edge, state[:-1]], 0) + tf.concat([state[1:], edge], 0)
        hidden = self.near(tf.concat([state, neighbours], -1)) + self.whole(_pooled(state))[None]
        return state + self.update(tf.nn.relu(hidden))


class StyleNetwork(keras.Model):
    """Gives (pairs, windows) same-author logits and (windows, COUNTS) author-count logits."""

    def __init__(self) -> None:
        super().__init__()
        self.drop = Dropout(0.15, noise_shape=(1, None, None))
        self.project, self.embed = Linear(_SQUARES, use_bias=False), Linear(2 * _WIDTH, "relu")
        self.narrow, self.place = Linear(_WIDTH), Dense(_WIDTH)
        self.blocks = [ContextBlock() for _ in range(_BLOCKS)]
        self.stands_apart = Linear(1)
        self.count = keras.Sequential([Dense(2 * _WIDTH, "relu"), Dense(COUNTS)])

    def call(self, inputs: dict[str, Tensor], training: bool = False) -> tuple[Tensor, Tensor]:
        weights, styles = inputs["styles"][..., :1], inputs["styles"][..., 1:]
        profiles = self.drop(styles[..., REGISTERS:], training=training)
        styles = tf.concat([styles[..., :REGISTERS], profiles], -1)
        # Each paragraph against the mean of the others, counting for more the longer both are.
        others = tf.reduce_sum(weights, 0, keepdims=True) - weights
        rest = (tf.reduce_sum(weights * styles, 0, keepdims=True) - weights * styles) / others
        certainty = tf.sqrt(weights * others / (weights + others))
        gaps = (styles - rest) * certainty
        seen = tf.concat([gaps, tf.abs(self.project(gaps)), rest / 2, certainty], -1)
        state = self.narrow(self.embed(seen)) + self.place(inputs["places"])[:, None]
        for block in self.blocks:
            state = block(state)
        # Two paragraphs share an author if both stand apart, or neither does.
        apart = self.stands_apart(state)[..., 0]
        one, other = tf.gather(apart, inputs["first"]), tf.gather(apart, inputs["second"])
        same = tf.nn.softplus(one + other) - other - tf.nn.softplus(one - other)
        return same, self.count(_pooled(state))


def _pooled(state: Tensor) -> Tensor:
    return tf.concat([tf.reduce_mean(state, 0), tf.reduce_max(state, 0)], -1)
