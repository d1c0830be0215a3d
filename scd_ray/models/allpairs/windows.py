"""Run the network on windows: short lists of paragraphs that it sees together."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from scd_ray.arrays import Array, by_size
from scd_ray.features.vocabulary import Described, Vocabulary
from scd_ray.models.allpairs.inputs import layout, network_inputs

Forward = Callable[[dict[str, Array]], Sequence[Array]]
_PAIRS_AT_ONCE = 400  # so that the network's arrays stay in the processor's cache


class Beliefs(NamedTuple):
    """The network's answer for some windows of one size."""

    numbers: list[int]  # which windows
    logits: Array  # (windows, paragraphs, paragraphs): for the same author
    counts: Array  # (windows, counts): probabilities of one author, two, and so on
    scores: Array  # (windows,): the logit of several authors


def believe(
    forward: Forward, vocabulary: Vocabulary, pool: Described, windows: Sequence[Array]
) -> Iterator[Beliefs]:
    for size, numbers in by_size(windows).items():
        rows = np.array([windows[number] for number in numbers])
        step = max(2, 2 * _PAIRS_AT_ONCE // (size * size))
        answers = [
            _forward(forward, vocabulary, pool, rows[start : start + step])
            for start in range(0, len(rows), step)
        ]
        pairs, counts = (
            np.concatenate(part).astype(np.float64) for part in zip(*answers, strict=True)
        )
        logits = np.pad(pairs, ((0, 0), (0, 1)))[:, layout(size)["cells"]]
        several = np.logaddexp.reduce(counts[:, 1:], axis=1)
        shares = np.exp(counts - np.logaddexp(several, counts[:, 0])[:, None])
        yield Beliefs(numbers, np.ascontiguousarray(logits), shares, several - counts[:, 0])


def _forward(
    forward: Forward, vocabulary: Vocabulary, pool: Described, rows: Array
) -> tuple[Array, Array]:
    # A product with one row takes another code path, whose last bits differ. Doubling a lone
    # window keeps its answer the same as in any batch.
    padded = rows if len(rows) > 1 else np.repeat(rows, 2, axis=0)
    pairs, counts = forward(network_inputs(vocabulary, pool, padded))
    return np.asarray(pairs).T[: len(rows)], np.asarray(counts)[: len(rows)]
