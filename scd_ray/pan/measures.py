"""Compute PAN's measures, which pool the labels of all documents before they average."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from scd_ray.arrays import Array

Answer = Mapping[str, Any]  # a truth or a solution
TASKS = ("multi-author", "changes", "paragraph-authors")
_HIGHEST_LABEL = 6  # no edition scores more than five authors, so all further ones share this label
_AUTHORS_2021 = range(1, 5)
_BOOTSTRAP_SAMPLES = 1000


class Scores(NamedTuple):
    """A task's macro-averaged F1, precision and recall, and its accuracy."""

    f1: float
    precision: float
    recall: float
    accuracy: float


class ErrorRates(NamedTuple):
    """A document's diarisation error rate (DER) and Jaccard error rate (JER)."""

    diarisation: float
    jaccard: float


def confusion_matrices(truths: Sequence[Answer], solutions: Sequence[Answer], task: str) -> Array:
    """Return each document's confusion matrix for a task: (documents, true, predicted)."""
    counts = np.zeros((len(truths), _HIGHEST_LABEL + 1, _HIGHEST_LABEL + 1))
    for matrix, truth, solution in zip(counts, truths, solutions, strict=True):
        true = np.clip(np.int64(truth[task]), 0, _HIGHEST_LABEL)
        predicted = np.clip(np.int64(solution[task]), 0, _HIGHEST_LABEL)
        np.add.at(matrix, (true, predicted), 1)
    return counts


def macro_scores(confusion: Array, labels: Sequence[int] | None = None) -> Scores:
    """Return a confusion matrix's scores, macro-averaged as scikit-learn does it.

    The average is over the given labels, or by default over all that occur.
    """
    correct = np.diag(confusion)
    true = confusion.sum(axis=1)
    predicted = confusion.sum(axis=0)
    chosen = np.flatnonzero(true + predicted) if labels is None else list(labels)

    def mean_ratio(part: Array, whole: Array) -> float:
        return float((part / np.maximum(whole, 1))[chosen].mean()) if len(chosen) else 0.0

    return Scores(
        f1=mean_ratio(2 * correct, true + predicted),
        precision=mean_ratio(correct, predicted),
        recall=mean_ratio(correct, true),
        accuracy=float(correct.sum() / max(true.sum(), 1)),
    )


def f1_interval(counts: Array, labels: Sequence[int] | None) -> tuple[float, float]:
    """Return the 95% bootstrap interval of macro F1, from each document's confusion matrix."""
    random = np.random.default_rng(0)
    # Each draw says how many times each document is taken.
    draws = (
        np.bincount(random.integers(len(counts), size=len(counts)), minlength=len(counts))
        for _ in range(_BOOTSTRAP_SAMPLES)
    )
    flat = counts.reshape(len(counts), -1)
    scores = [macro_scores((draw @ flat).reshape(counts.shape[1:]), labels).f1 for draw in draws]
    low, high = np.quantile(scores, [0.025, 0.975])
    return float(low), float(high)


def f1_by_task(truths: Sequence[Answer], solutions: Sequence[Answer]) -> dict[str, float]:
    """Return macro F1 by the rules of 2021, for each task that every truth answers."""
    scores = {}
    for task in TASKS:
        if all(task in truth for truth in truths):
            labels = _AUTHORS_2021 if task == "paragraph-authors" else None
            scores[task] = macro_scores(
                confusion_matrices(truths, solutions, task).sum(axis=0), labels
            ).f1
    return scores


def diarisation_errors(truth: Sequence[int], predicted: Sequence[int]) -> ErrorRates:
    """Return a document's error rates, under the best matching of predicted to true authors."""
    from scipy.optimize import linear_sum_assignment
    from sklearn.metrics.cluster import contingency_matrix

    shared = contingency_matrix(truth, predicted)  # (true authors, predicted authors)
    jaccard = shared / (shared.sum(axis=1, keepdims=True) + shared.sum(axis=0) - shared)
    matched = linear_sum_assignment(shared, maximize=True)  # one matching serves both, as at PAN
    return ErrorRates(
        diarisation=float(1 - shared[matched].sum() / len(truth)),
        jaccard=float(1 - jaccard[matched].sum() / len(shared)),
    )
