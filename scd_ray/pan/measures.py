"""PAN's measures, over lists flattened across documents."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from scd_ray.arrays import Array

Answer = Mapping[str, Any]  # a truth or a solution
TASKS = ("multi-author", "changes", "paragraph-authors")


class Scores(NamedTuple):
    f1: float
    precision: float
    recall: float
    accuracy: float


def confusions(truths: Sequence[Answer], solutions: Sequence[Answer], task: str) -> Array:
    """(documents, true label, given label) counts. Authors past the fifth share one label."""
    counts = np.zeros((len(truths), 7, 7))
    for count, truth, solution in zip(counts, truths, solutions, strict=True):
        np.add.at(count, tuple(np.clip(np.int64(a[task]), 0, 6) for a in (truth, solution)), 1)
    return counts


def macro(confusion: Array, labels: Sequence[int] | None = None) -> Scores:
    """As scikit-learn averages: over the given labels, or over all that occur."""
    right, true, given = np.diag(confusion), confusion.sum(axis=1), confusion.sum(axis=0)
    chosen = np.flatnonzero(true + given) if labels is None else list(labels)

    def mean(part: Array, whole: Array) -> float:
        return float((part / np.maximum(whole, 1))[chosen].mean()) if len(chosen) else 0.0

    accuracy = float(right.sum() / max(true.sum(), 1))
    return Scores(mean(2 * right, true + given), mean(right, given), mean(right, true), accuracy)


def f1_interval(counts: Array, labels: Sequence[int] | None) -> tuple[float, float]:
    """The 95% interval of macro F1, from resampling documents."""
    random = np.random.default_rng(0)
    draws = (
        np.bincount(random.integers(len(counts), size=len(counts)), minlength=len(counts))
        for _ in range(1000)
    )
    flat = counts.reshape(len(counts), -1)
    scores = [macro((draw @ flat).reshape(counts.shape[1:]), labels).f1 for draw in draws]
    low, high = np.quantile(scores, [0.025, 0.975])
    return float(low), float(high)


def f1_by_task(truths: Sequence[Answer], solutions: Sequence[Answer]) -> dict[str, float]:
    """Macro F1 by the rules of 2021, for each task that every truth answers."""
    return {
        task: macro(
            confusions(truths, solutions, task).sum(axis=0),
            range(1, 5) if task == "paragraph-authors" else None,
        ).f1
        for task in TASKS
        if all(task in truth for truth in truths)
    }


def diarisation_errors(truth: Sequence[int], given: Sequence[int]) -> tuple[float, float]:
    """One document's diarisation and Jaccard error rates, after matching authors at best."""
    from scipy.optimize import linear_sum_assignment
    from sklearn.metrics.cluster import contingency_matrix

    shared = contingency_matrix(truth, given)
    jaccard = shared / (shared.sum(axis=1, keepdims=True) + shared.sum(axis=0) - shared)
    matched = linear_sum_assignment(shared, maximize=True)  # one matching serves both, as at PAN
    right, alike = shared[matched].sum(), jaccard[matched].sum()
    return float(1 - right / len(truth)), float(1 - alike / len(shared))
