"""Fit the all-pairs network."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import fields
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from scd_ray.arrays import Array, by_size, pack, pack_weights
from scd_ray.features.grams import cut
from scd_ray.features.vocabulary import Described, Vocabulary
from scd_ray.models.allpairs.inputs import layout, network_inputs
from scd_ray.models.allpairs.network import COUNTS, Network, Tensor, export, signature
from scd_ray.models.allpairs.windows import Forward
from scd_ray.training.allpairs.examples import Example
from scd_ray.training.settings import AllPairsSettings

# An epoch's examples and their pool, given how far training has come, from 0 to 1.
Draw = Callable[[float, np.random.Generator], tuple[Described, list[Example]]]
_TARGETS = {
    "same": tf.TensorSpec((None, None)),  # (pairs, windows)
    "weights": tf.TensorSpec((None, None)),  # (pairs, windows)
    "counts": tf.TensorSpec((None, COUNTS)),  # 1 for each number of authors that may be true
}


class Fitter:
    def __init__(
        self,
        settings: AllPairsSettings,
        vocabulary: Vocabulary,
        weights: Sequence[Array] | None = None,
    ) -> None:
        keras.utils.set_random_seed(settings.seed)
        self._settings, self._vocabulary = settings, vocabulary
        self._random = np.random.default_rng(settings.seed)
        self.network = Network(
            settings.width,
            settings.blocks,
            settings.projection,
            settings.dropout,
            settings.reads_topic,
        )
        blank = vocabulary.describe(cut([""]))
        self.network(network_inputs(vocabulary, blank, np.zeros((2, 3), np.int64)))
        if weights is not None:
            self.network.set_weights(weights)
        self._optimizer = _optimizer(settings, self.network)
        self._optimizer.build(self.network.trainable_variables)
        specs = signature(vocabulary)
        self._step = tf.function(self._learn, input_signature=[specs, _TARGETS], autograph=False)
        self.forward: Forward = tf.function(self.network, input_signature=[specs], autograph=False)

    def epochs(self, draw: Draw) -> Iterator[float]:
        """Train, yielding each epoch's loss."""
        epochs = self._settings.epochs
        for epoch in range(epochs):
            pool, examples = draw(epoch / epochs, self._random)
            batches = self._batches(examples)
            losses = []
            for number, batch in enumerate(batches):
                progress = (epoch + (number + 0.5) / len(batches)) / epochs
                rate = self._settings.learning_rate * min(progress / 0.05, (1 - progress) / 0.95)
                self._optimizer.learning_rate.assign(rate)
                rows = np.array([example.rows for example in batch])
                inputs = network_inputs(self._vocabulary, pool, rows)
                losses.append(float(self._step(inputs, self._targets(batch))))
            yield float(np.mean(losses))

    def fit(self, draw: Draw, report: Callable[[int, int], None]) -> None:
        """Train, reporting how many epochs are done, and of how many."""
        report(0, self._settings.epochs)
        for done, _ in enumerate(self.epochs(draw), start=1):
            report(done, self._settings.epochs)

    def files(self) -> dict[str, bytes]:
        vocabulary = {
            field.name: getattr(self._vocabulary, field.name) for field in fields(Vocabulary)
        }
        return {
            "vocabulary.npz": pack(vocabulary | {"tells": self._vocabulary.tells[:, :1]}),
            "network.onnx": export(self.network, self._vocabulary),
            "weights.npz": pack_weights(self.network.get_weights()),  # for `adapt` to start from
        }

    def _batches(self, examples: list[Example]) -> list[list[Example]]:
        examples = [examples[number] for number in self._random.permutation(len(examples))]
        batches = [
            [examples[number] for number in part]
            for numbers in by_size([example.rows for example in examples]).values()
            for part in np.array_split(numbers, -(-len(numbers) // self._settings.batch_size))
        ]
        return [batches[number] for number in self._random.permutation(len(batches))]

    def _targets(self, batch: list[Example]) -> dict[str, Array]:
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
        with tf.GradientTape() as tape:
            same, counts = self.network(inputs, training=True)
            pairs = targets["weights"] * tf.nn.sigmoid_cross_entropy_with_logits(
                targets["same"], same
            )
            count = -tf.math.log(
                tf.reduce_sum(tf.nn.softmax(counts) * targets["counts"], -1) + 1e-9
            )
            # Divided by a constant, so that a small batch of a rare length takes a small step.
            loss = (tf.reduce_sum(pairs) + 3 * tf.reduce_sum(count)) / self._settings.batch_size
        variables = self.network.trainable_variables
        self._optimizer.apply(tape.gradient(loss, variables), variables)
        return loss


def _optimizer(settings: AllPairsSettings, network: Network) -> Any:
    decay = settings.weight_decay
    if not settings.muon:
        return keras.optimizers.AdamW(0.0, weight_decay=decay)
    # Muon evens out the directions of a matrix's update; a narrow matrix is left to AdamW.
    narrow = [f"^{v.path}$" for v in network.trainable_variables if min(v.shape) < 20]
    return keras.optimizers.Muon(
        0.0, adam_weight_decay=decay, weight_decay=decay, exclude_layers=narrow
    )
