"""Both papers train alike: Adam on binary cross-entropy, stopped early."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from scd_ray.arrays import Array
from scd_ray.training.settings import PaperSettings

Batch = tuple[Array, Array]  # inputs, and labels for the network's last outputs


def fit(
    network: Any,
    inputs_spec: Any,
    settings: PaperSettings,
    draw: Callable[[np.random.Generator], Iterable[Batch]],
    development: Sequence[Batch],
) -> Iterator[None]:
    """Yield after each epoch. At the end the network has the weights of its best one."""
    random = np.random.default_rng(settings.seed)
    optimizer = keras.optimizers.Adam(settings.learning_rate)
    variables = network.trainable_variables
    optimizer.build(variables)
    signature = [inputs_spec, tf.TensorSpec((None, None))]

    @tf.function(input_signature=signature, autograph=False)  # type: ignore[untyped-decorator]
    def losses(inputs: Any, labels: Any) -> Any:
        # The first paragraph of a document has no label: nothing comes before it.
        outputs = tf.reshape(network(inputs), (tf.shape(labels)[0], -1))[:, -tf.shape(labels)[1] :]
        return keras.ops.binary_crossentropy(labels, outputs)

    @tf.function(input_signature=signature, autograph=False)  # type: ignore[untyped-decorator]
    def learn(inputs: Any, labels: Any) -> None:
        with tf.GradientTape() as tape:
            loss = tf.reduce_mean(losses(inputs, labels))
        optimizer.apply(tape.gradient(loss, variables), variables)

    best, best_epoch, weights = np.inf, 0, network.get_weights()
    for epoch in range(settings.epochs):
        for batch in draw(random):
            learn(*batch)
        loss = sum(losses(*batch).numpy().sum() for batch in development)
        if loss < best:
            best, best_epoch, weights = loss, epoch, network.get_weights()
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
