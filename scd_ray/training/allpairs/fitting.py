"""Fit a network that scores the pairs of a window and counts its authors."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from scd_ray.arrays import Array, by_size, pack_weights
from scd_ray.features.extractor import FeatureExtractor
from scd_ray.models.allpairs.inputs import layout, network_inputs
from scd_ray.models.allpairs.windows import Forward, Inputs
from scd_ray.training.allpairs.examples import Example
from scd_ray.training.allpairs.network import COUNTS, Network, Tensor, export, signature
from scd_ray.training.settings import AllPairsSettings

# Gives an epoch's examples and their inputs, given how far training has come, from 0 to 1.
Draw = Callable[[float, np.random.Generator], tuple[Inputs, list[Example]]]
_WARM_UP = 0.05  # the learning rate rises over this share of training, and then falls to 0
_COUNT_WEIGHT = 3  # of the loss on the number of authors, against that on the pairs
_TARGETS = {
    "same": tf.TensorSpec((None, None)),  # (pairs, windows)
    "weights": tf.TensorSpec((None, None)),  # (pairs, windows)
    "counts": tf.TensorSpec((None, COUNTS)),  # 1 for each number of authors that may be true
}


class Fitter:
    """Trains one network, from new weights or from given ones."""

    def __init__(
        self,
        settings: AllPairsSettings,
        build: Callable[[], keras.Model],
        inputs: Inputs,
        weights: Sequence[Array] | None = None,
    ) -> None:
        """Build the network, for inputs of the shapes that `inputs` gives."""
        keras.utils.set_random_seed(settings.seed)
        self._settings, self._random = settings, np.random.default_rng(settings.seed)
        self.network = build()
        sample = inputs(np.zeros((2, 3), np.int64))
        self.network(sample)
        if weights is not None:
            self.network.set_weights(weights)
        self._optimizer = _optimizer(settings, self.network)
        self._optimizer.build(self.network.trainable_variables)
        self._specs = specs = signature(sample)
        self._step = tf.function(self._learn, input_signature=[specs, _TARGETS], autograph=False)
        self.forward: Forward = tf.function(self.network, input_signature=[specs], autograph=False)

    def epochs(self, draw: Draw) -> Iterator[float]:
        """Train, yielding each epoch's loss."""
        epochs = self._settings.epochs
        for epoch in range(epochs):
            inputs, examples = draw(epoch / epochs, self._random)
            batches = self._batches(examples)
            losses = []
            for number, batch in enumerate(batches):
                progress = (epoch + (number + 0.5) / len(batches)) / epochs
                ramp = min(progress / _WARM_UP, (1 - progress) / (1 - _WARM_UP))
                self._optimizer.learning_rate.assign(self._settings.learning_rate * ramp)
                rows = np.array([example.rows for example in batch])
                losses.append(float(self._step(inputs(rows), self._targets(batch))))
            yield float(np.mean(losses))

    def fit(self, draw: Draw, report: Callable[[int, int], None] = lambda *_: None) -> None:
        """Train, reporting how many epochs are done, and of how many."""
        report(0, self._settings.epochs)
        for done, _ in enumerate(self.epochs(draw), start=1):
            report(done, self._settings.epochs)

    def graph(self) -> bytes:
        """Export the network as an ONNX graph."""
        return export(self.network, self._specs)

    def packed_weights(self) -> bytes:
        """Return the weights as a file, from which training can go on."""
        return pack_weights(self.network.get_weights())

    def _batches(self, examples: list[Example]) -> list[list[Example]]:
        """Shuffle the examples into batches, each of one length."""
        examples = [examples[number] for number in self._random.permutation(len(examples))]
        batches = [
            [examples[number] for number in part]
            for numbers in by_size([example.rows for example in examples]).values()
            for part in np.array_split(numbers, math.ceil(len(numbers) / self._settings.batch_size))
        ]
        return [batches[number] for number in self._random.permutation(len(batches))]

    def _targets(self, batch: list[Example]) -> dict[str, Array]:
        """Label the pairs and the counts, leaving open what a truth of changes does not tell."""
        authors = np.array([example.authors for example in batch]).T  # (paragraphs, windows)
        exact = np.array([example.knows_authors for example in batch])
        first, second = layout(len(authors))["first"], layout(len(authors))["second"]
        apart = np.abs(authors[first] - authors[second])
        weights = (2 / len(authors) + (second - first == 1))[:, None] * (exact | (apart <= 1))
        most = np.minimum((np.diff(np.sort(authors, axis=0), axis=0) > 0).sum(axis=0), COUNTS - 1)
        fewest = np.where(exact, most, np.minimum(most, 1))
        counts = (fewest[:, None] <= np.arange(COUNTS)) & (np.arange(COUNTS) <= most[:, None])
        targets = {"same": apart == 0, "weights": weights, "counts": counts}
        return {name: array.astype(np.float32) for name, array in targets.items()}

    def _learn(self, inputs: dict[str, Tensor], targets: dict[str, Tensor]) -> Any:
        """Take one step of gradient descent, and return the loss."""
        with tf.GradientTape() as tape:
            same, counts = self.network(inputs, training=True)
            pair_losses = tf.nn.sigmoid_cross_entropy_with_logits(targets["same"], same)
            pair_loss = tf.reduce_sum(targets["weights"] * pair_losses)
            right_count = tf.reduce_sum(tf.nn.softmax(counts) * targets["counts"], -1)
            count_loss = -tf.reduce_sum(tf.math.log(right_count + 1e-9))
            # Divided by a constant, so that a small batch of a rare length takes a small step.
            loss = (pair_loss + _COUNT_WEIGHT * count_loss) / self._settings.batch_size
        variables = self.network.trainable_variables
        self._optimizer.apply(tape.gradient(loss, variables), variables)
        return loss


def all_pairs_fitter(
    settings: AllPairsSettings, extractor: FeatureExtractor, weights: Sequence[Array] | None = None
) -> Fitter:
    """Make a fitter of the all-pairs network, for the features that this extractor gives."""
    sizes = settings.width, settings.blocks, settings.projection
    build = partial(Network, *sizes, settings.dropout, settings.reads_topic)
    return Fitter(settings, build, partial(network_inputs, extractor.extract([""])), weights)


def _optimizer(settings: AllPairsSettings, network: keras.Model) -> Any:
    decay = settings.weight_decay
    if not settings.muon:
        return keras.optimizers.AdamW(0.0, weight_decay=decay)
    # Muon evens out the directions of a matrix's update; a narrow matrix is left to AdamW.
    narrow = [f"^{v.path}$" for v in network.trainable_variables if min(v.shape) < 20]
    return keras.optimizers.Muon(
        0.0, adam_weight_decay=decay, weight_decay=decay, exclude_layers=narrow
    )
