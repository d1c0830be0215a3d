"""Set thresholds and probabilities on examples that the network was not trained on."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from scd_ray.arrays import Array, sigmoid
from scd_ray.models.allpairs.model import decide, finding_of
from scd_ray.models.allpairs.operating_point import FALSE_ALARM_RATES, OperatingPoint
from scd_ray.models.allpairs.windows import Forward, Inputs, score_windows
from scd_ray.models.finding import Finding
from scd_ray.pan.measures import macro_scores
from scd_ray.training.allpairs.examples import Example

_FEWEST_SINGLE = 20


class Outcomes:
    """The network's scores for some examples, beside the truth."""

    def __init__(self, forward: Forward, inputs: Inputs, examples: Sequence[Example]) -> None:
        self._batches = list(score_windows(forward, inputs, [e.rows for e in examples]))
        self.examples = [examples[n] for batch in self._batches for n in batch.numbers]
        self.scores = np.concatenate([batch.scores for batch in self._batches])
        self.is_multi = np.array([example.is_multi_author for example in self.examples])

    def auc(self) -> float:
        """Measure how well the scores rank the multi-author examples above the others."""
        if self.is_multi.all() or not self.is_multi.any():
            return 0.5
        return float(roc_auc_score(self.is_multi, self.scores))

    def findings(self, point: OperatingPoint) -> list[Finding]:
        """Decide each example at this operating point."""
        return [finding_of(window) for batch in self._batches for window in decide(batch, point)]

    def changes_f1(self, point: OperatingPoint) -> float:
        """Compute the macro F1 of the changes at this operating point."""
        given = np.concatenate([finding.changes for finding in self.findings(point)])
        return macro_scores(np.bincount(2 * self._changes() + given, minlength=4).reshape(2, 2)).f1

    def change_scaling(self) -> tuple[float, float]:
        """Calibrate the probability of a change, given several authors."""
        logits = np.concatenate([-np.diagonal(b.logits, 1, 1, 2).ravel() for b in self._batches])
        in_multi = np.repeat(self.is_multi, [len(example.rows) - 1 for example in self.examples])
        return platt_scaling(logits[in_multi], self._changes()[in_multi])

    def _changes(self) -> Array:
        return np.concatenate([np.diff(example.authors) != 0 for example in self.examples])


def point_of_highest_f1(outcomes: Outcomes, scores_authors: bool) -> OperatingPoint:
    """Choose the operating point with the highest macro F1 on a benchmark's tasks."""
    scaling = platt_scaling(outcomes.scores, outcomes.is_multi)
    single = outcomes.scores[~outcomes.is_multi]
    point = OperatingPoint(
        threshold=_best_threshold(outcomes.scores, scaling) if len(single) else -1e9,
        thresholds=thresholds_for(single) if len(single) >= _FEWEST_SINGLE else [],
        multi_author_share=round(float(outcomes.is_multi.mean()), 3),
        verdict_scaling=scaling,
        change_scaling=outcomes.change_scaling(),
    )
    if scores_authors:
        # Macro F1 makes a rare later author worth more than the first.
        return replace(point, label_weights=(1, 1.3, 2, 3))
    points = (
        replace(point, change_threshold=threshold, label_weights=(weight,))
        for weight in (0.0, 0.3)
        for threshold in (0.3, 0.35, 0.4, 0.45, 0.5, 0.55, 0.6)
    )
    return max(points, key=outcomes.changes_f1)


def thresholds_for(single: Array) -> list[float]:
    """Return the threshold for each of FALSE_ALARM_RATES, from single-author documents' scores."""
    shares = 1 - np.array(FALSE_ALARM_RATES)
    return [round(float(score), 4) for score in np.quantile(single, shares, method="inverted_cdf")]


def _best_threshold(scores: Array, scaling: tuple[float, float]) -> float:
    """Choose by the F1 that the probabilities expect, which is less noisy than the F1 observed."""
    several = sigmoid(scaling[0] * scores + scaling[1])

    def expected_f1(threshold: float) -> float:
        sides = (scores <= threshold, scores > threshold)
        confusion = [[true[side].sum() for side in sides] for true in (1 - several, several)]
        return macro_scores(np.array(confusion)).f1

    return float(max(np.quantile(scores, np.linspace(0, 1, 101)), key=expected_f1))


def platt_scaling(logits: Array, labels: Array) -> tuple[float, float]:
    """Fit the slope and intercept that turn logits into calibrated ones."""
    if len(np.unique(labels)) < 2:
        return 1.0, 0.0
    fitted = LogisticRegression().fit(logits[:, None], labels)
    return float(fitted.coef_[0, 0]), float(fitted.intercept_[0])
