"""Fit a network as both papers do: Adam on binary cross-entropy, stopped early."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from sklearn.metrics import f1_score, log_loss

from scd_ray.arrays import Array
from scd_ray.papers.settings import PaperSettings

Batch = tuple[Array, Array]  # inputs, and labels for the network's last outputs


def likelihood(truth: Array, probabilities: Array) -> float:
    """Return the mean log-likelihood of the true labels."""
    return -float(log_loss(truth, probabilities, labels=[0, 1]))


def macro_f1(truth: Array, probabilities: Array) -> float:
    """Return the macro F1 of the likelier labels."""
    return float(f1_score(truth, probabilities > 0.5, average="macro"))


def fit(
    network: Any,
    inputs_spec: Any,
    settings: PaperSettings,
    learning_rate: float,
    draw: Callable[[np.random.Generator], Iterable[Batch]],
    development: Sequence[Batch],
    criterion: Callable[[Array, Array], float],
) -> Iterator[None]:
    """Train, yielding after each epoch, and end with the weights that the criterion liked best."""
    random = np.random.default_rng(settings.seed)
    optimizer = keras.optimizers.Adam(learning_rate)
    variables = network.trainable_variables
    optimizer.build(variables)
    signature = [inputs_spec, tf.TensorSpec((None, None))]

    def outputs(inputs: Any, labels: Any) -> Any:
        # The first paragraph of a document has no label: nothing comes before it.
        return tf.reshape(network(inputs), (tf.shape(labels)[0], -1))[:, -tf.shape(labels)[1] :]

    def step(inputs: Any, labels: Any) -> None:
        with tf.GradientTape() as tape:
            loss = tf.reduce_mean(keras.ops.binary_crossentropy(labels, outputs(inputs, labels)))
        optimizer.apply(tape.gradient(loss, variables), variables)

    predict = tf.function(outputs, input_signature=signature, autograph=False)
    learn = tf.function(step, input_signature=signature, autograph=False)
    truth = np.concatenate([labels.ravel() for _, labels in development])
    best, best_epoch, weights = -np.inf, 0, network.get_weights()
    for epoch in range(settings.epochs):
        for batch in draw(random):
            learn(*batch)
        probabilities = np.concatenate([predict(*batch).numpy().ravel() for batch in development])
        if (score := criterion(truth, probabilities)) > best:
            best, best_epoch, weights = score, epoch, network.get_weights()
        is_last = epoch - best_epoch >= settings.patience or epoch == settings.epochs - 1
        if is_last:
            network.set_weights(weights)
        yield
        if is_last:
            return


def shuffled_batches(
    groups: Iterable[Sequence[int] | Array], size: int, random: np.random.Generator
) -> list[Array]:
    """Deal item numbers into batches in a random order, each from within one group."""
    batches = [
        batch
        for group in groups
        for batch in np.array_split(random.permutation(group), math.ceil(len(group) / size))
    ]
    return [batches[number] for number in random.permutation(len(batches))]
