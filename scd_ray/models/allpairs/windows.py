"""Run the network on windows: short lists of paragraphs that it sees together."""

import math
from collections.abc import Callable, Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from scd_ray.arrays import Array, by_size
from scd_ray.models.allpairs.inputs import layout

Forward = Callable[[dict[str, Array]], Sequence[Array]]
# Gives a network's inputs for (windows, paragraphs) of row numbers.
Inputs = Callable[[Array], dict[str, Array]]
_PAIRS_AT_ONCE = 400  # so that the network's arrays stay in the processor's cache
OVERLAP = 4  # so that any run of three paragraphs lies whole in some window


class WindowScores(NamedTuple):
    """The network's answer for some windows of one size."""

    numbers: list[int]  # which windows
    logits: Array  # (windows, paragraphs, paragraphs): for the same author
    counts: Array  # (windows, counts): probabilities of one author, two, and so on
    scores: Array  # (windows,): the logit of several authors


def window_starts(length: int, size: int) -> tuple[list[int], float]:
    """Return where the windows begin, and how many chances of a false alarm they amount to."""
    if length <= size:
        return [0], 1.0
    chances = 1 + (length - size) / (size - OVERLAP)
    starts = np.linspace(0, length - size, int(np.ceil(chances)))
    return starts.round().astype(int).tolist(), chances


def pair_windows(length: int, size: int) -> list[Array]:
    """Choose windows of paragraph numbers, such that each pair of paragraphs is in one at least."""
    if length <= size:
        return [np.arange(length)]
    halves = np.array_split(np.arange(length), math.ceil(length / (size // 2)))
    return [np.concatenate(two) for two in combinations(halves, 2)]


def mean_pair_logits(windows: Sequence[Array], logits: Sequence[Array]) -> Array:
    """Average the logits of `pair_windows` into one (paragraphs, paragraphs) matrix."""
    length = windows[-1][-1] + 1
    total, count = np.zeros((length, length)), np.zeros((length, length))
    for window, own in zip(windows, logits, strict=True):
        total[np.ix_(window, window)] += own
        count[np.ix_(window, window)] += 1
    return total / count


def load_network(graph: bytes) -> Forward:
    """Start an exported network on ONNX Runtime."""
    import onnxruntime

    options = onnxruntime.SessionOptions()
    # One core a model: more cores are better spent on more documents.
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 3
    session = onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
    names = [node.name for node in session.get_inputs()]
    return lambda inputs: list(session.run(None, {name: inputs[name] for name in names}))


def score_windows(
    forward: Forward, inputs: Inputs, windows: Sequence[Array], pairs_at_once: int = _PAIRS_AT_ONCE
) -> Iterator[WindowScores]:
    """Run a network on windows of row numbers, and yield its answers for each size of window."""
    for size, numbers in by_size(windows).items():
        rows = np.array([windows[number] for number in numbers])
        step = max(2, 2 * pairs_at_once // (size * size))
        answers = [
            _forward(forward, inputs, rows[start : start + step])
            for start in range(0, len(rows), step)
        ]
        pairs = np.concatenate([own for own, _ in answers], dtype=np.float64)
        counts = np.concatenate([own for _, own in answers], dtype=np.float64)
        logits = np.pad(pairs, ((0, 0), (0, 1)))[:, layout(size)["cells"]]
        several = np.logaddexp.reduce(counts[:, 1:], axis=1)
        shares = np.exp(counts - np.logaddexp(several, counts[:, 0])[:, None])
        yield WindowScores(numbers, np.ascontiguousarray(logits), shares, several - counts[:, 0])


def _forward(forward: Forward, inputs: Inputs, rows: Array) -> tuple[Array, Array]:
    # A product with one row takes another code path, whose last bits differ. Doubling a lone
    # window keeps its answer the same as in any batch.
    padded = rows if len(rows) > 1 else np.repeat(rows, 2, axis=0)
    pairs, counts = forward(inputs(padded))
    return np.asarray(pairs).T[: len(rows)], np.asarray(counts)[: len(rows)]
