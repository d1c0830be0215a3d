"""Both papers train alike: Adam on binary cross-entropy, stopped early."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from sklearn.metrics import f1_score, log_loss

from scd_ray.arrays import Array
from scd_ray.training.settings import PaperSettings

Batch = tuple[Array, Array]  # inputs, and labels for the network's last outputs


def likelihood(truth: Array, said: Array) -> float:
    return -float(log_loss(truth, said, labels=[0, 1]))


def macro_f1(truth: Array, said: Array) -> float:
    return float(f1_score(truth, said > 0.5, average="macro"))


def fit(
    network: Any,
    inputs_spec: Any,
    settings: PaperSettings,
    draw: Callable[[np.random.Generator], Iterable[Batch]],
    development: Sequence[Batch],
    criterion: Callable[[Array, Array], float],
) -> Iterator[None]:
    """Yield after each epoch. At the end the network has the weights of its best one."""
    random = np.random.default_rng(settings.seed)
    optimizer = keras.optimizers.Adam(settings.learning_rate)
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

    predict, learn = (
        tf.function(f, input_signature=signature, autograph=False) for f in (outputs, step)
    )
    truth = np.concatenate([labels.ravel() for _, labels in development])
    best, best_epoch, weights = -np.inf, 0, network.get_weights()
    for epoch in range(settings.epochs):
        for batch in draw(random):
            learn(*batch)
        said = np.concatenate([predict(*batch).numpy().ravel() for batch in development])
        if (score := criterion(truth, said)) > best:
            best, best_epoch, weights = score, epoch, network.get_weights()
        last = epoch - best_epoch >= settings.patience or epoch == settings.epochs - 1
        if last:
            network.set_weights(weights)
        yield
        if last:
            return


def shuffled_batches(
    groups: Iterable[Sequence[int] | Array], size: int, random: np.random.Generator
) -> list[Array]:
    """Batches of item numbers in a random order, each from within one group."""
    batches = [
        batch
        for group in groups
        for batch in np.array_split(random.permutation(group), -(-len(group) // size))
    ]
    return [batches[number] for number in random.permutation(len(batches))]
