"""Set thresholds and probabilities on examples that the network was not trained on."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from scd_ray.arrays import Array
from scd_ray.features.vocabulary import Described, Vocabulary
from scd_ray.models.allpairs.model import decide, finding_of
from scd_ray.models.allpairs.operating_point import FALSE_ALARM_RATES, OperatingPoint, sigmoid
from scd_ray.models.allpairs.windows import Forward, believe
from scd_ray.models.model import Finding
from scd_ray.pan.measures import macro
from scd_ray.training.allpairs.examples import Example

_FEWEST_SINGLE = 20
_MOST_IMPURITY = 0.15
_RARE = 0.001


class Outcomes:
    """The network's beliefs about some examples, beside the truth."""

    def __init__(
        self, forward: Forward, vocabulary: Vocabulary, pool: Described, examples: Sequence[Example]
    ) -> None:
        self._beliefs = list(believe(forward, vocabulary, pool, [e.rows for e in examples]))
        self.examples = [examples[n] for beliefs in self._beliefs for n in beliefs.numbers]
        self.scores = np.concatenate([beliefs.scores for beliefs in self._beliefs])
        self.is_multi = np.array([example.is_multi_author for example in self.examples])

    def auc(self) -> float:
        return (
            float(roc_auc_score(self.is_multi, self.scores)) if np.ptp(self.is_multi * 1) else 0.5
        )

    def found_at(self, threshold: float) -> float:
        return float((self.scores[self.is_multi] > threshold).mean())

    def findings(self, point: OperatingPoint) -> list[Finding]:
        return [
            finding_of(window) for beliefs in self._beliefs for window in decide(beliefs, point)
        ]

    def changes_f1(self, point: OperatingPoint) -> float:
        given = np.concatenate([finding.changes for finding in self.findings(point)])
        return macro(np.bincount(2 * self._changes() + given, minlength=4).reshape(2, 2)).f1

    def change_curve(self) -> tuple[float, float]:
        logits = np.concatenate([-np.diagonal(b.logits, 1, 1, 2).ravel() for b in self._beliefs])
        in_multi = np.repeat(self.is_multi, [len(example.rows) - 1 for example in self.examples])
        return _curve(logits[in_multi], self._changes()[in_multi])

    def _changes(self) -> Array:
        return np.concatenate([np.diff(example.authors) != 0 for example in self.examples])


def for_benchmark(outcomes: Outcomes, labels_count: bool) -> OperatingPoint:
    """The point of highest macro F1."""
    curve = _curve(outcomes.scores, outcomes.is_multi)
    single = outcomes.scores[~outcomes.is_multi]
    point = OperatingPoint(
        threshold=_best_threshold(outcomes.scores, curve) if len(single) else -1e9,
        thresholds=_thresholds(single, single, 0) if len(single) >= _FEWEST_SINGLE else [],
        multi_author_share=round(float(outcomes.is_multi.mean()), 3),
        verdict_curve=curve,
        change_curve=outcomes.change_curve(),
    )
    if labels_count:
        # Macro F1 makes a rare later author worth more than the first.
        return replace(point, label_weights=(1, 1.3, 2, 3))
    points = (
        replace(point, change_bar=bar, label_weights=(weight,))
        for weight in (0.0, 0.3)
        for bar in (0.3, 0.35, 0.4, 0.45, 0.5, 0.55, 0.6)
    )
    return max(points, key=outcomes.changes_f1)


def for_real_documents(
    outcomes: Outcomes, false_alarm_rate: float, multi_author_share: float, impurity: float = 0
) -> OperatingPoint:
    """`impurity` is the share of the supposedly single-author examples that have several."""
    single, multi = outcomes.scores[~outcomes.is_multi], outcomes.scores[outcomes.is_multi]
    thresholds = _thresholds(single, multi, impurity)
    # The highest scores are left out of the curve as the likeliest to be the impure ones.
    trusted = outcomes.is_multi | (outcomes.scores <= np.quantile(single, 1 - impurity / 2))
    slope, intercept = _curve(outcomes.scores[trusted], outcomes.is_multi[trusted])
    shift = _logit(multi_author_share) - _logit(float(outcomes.is_multi[trusted].mean()))
    # Were the tail exponential, the highest of k scores would rise by its scale times log k.
    common, rare = (thresholds[FALSE_ALARM_RATES.index(rate)] for rate in (0.1, 0.01))
    point = OperatingPoint(
        thresholds=thresholds,
        length_penalty=float((rare - common) / np.log(10)),
        multi_author_share=multi_author_share,
        verdict_curve=(slope, intercept + shift),
        change_curve=outcomes.change_curve(),
        change_bar=0.4,
    )
    return point.at(false_alarm_rate)


def with_length_penalty(point: OperatingPoint, full_windows: Array) -> OperatingPoint:
    """Measure the penalty on the scores of full windows by one author, if there are enough.

    The network's scores level off, so the exponential tail would let no long document be flagged.
    """
    if len(full_windows) < 2 / _RARE or not point.false_alarm_rate:
        return point
    rise = np.quantile(full_windows, 1 - _RARE) - point.threshold
    measured = rise / np.log(point.false_alarm_rate / _RARE)
    return replace(point, length_penalty=float(max(measured, point.length_penalty / 2)))


def estimate_impurity(outcomes: Outcomes, documents: int) -> float:
    """A low estimate of the share of supposedly single-author examples that have several authors.

    A true single author hardly ever scores like the clearest of the composed problems, while an
    impure example does so as often as they do. Erring low keeps false alarms rare.
    """
    clearest = 0.4
    bar = np.quantile(outcomes.scores[outcomes.is_multi], 1 - clearest)
    above = (outcomes.scores[~outcomes.is_multi] > bar).mean()
    return float(np.clip((above - np.sqrt(above / documents)) / clearest, 0, _MOST_IMPURITY))


def _thresholds(single: Array, multi: Array, impurity: float) -> list[float]:
    bars = np.sort(single)
    above = 1 - np.arange(1, len(bars) + 1) / len(bars)
    multi_above = 1 - np.searchsorted(np.sort(multi), bars, side="right") / len(multi)
    false_alarms = (above - impurity * multi_above) / (1 - impurity)
    return [round(float(bars[np.argmax(false_alarms <= rate)]), 4) for rate in FALSE_ALARM_RATES]


def _best_threshold(scores: Array, curve: tuple[float, float]) -> float:
    """By the F1 that the probabilities expect, which is less noisy than the F1 observed."""
    several = sigmoid(curve[0] * scores + curve[1])

    def expected_f1(bar: float) -> float:
        sides = (scores <= bar, scores > bar)
        return macro(
            np.array([[p[side].sum() for side in sides] for p in (1 - several, several)])
        ).f1

    return float(max(np.quantile(scores, np.linspace(0, 1, 101)), key=expected_f1))


def _curve(logits: Array, labels: Array) -> tuple[float, float]:
    if len(np.unique(labels)) < 2:
        return 1.0, 0.0
    fitted = LogisticRegression().fit(logits[:, None], labels)
    return float(fitted.coef_[0, 0]), float(fitted.intercept_[0])


def _logit(share: float) -> float:
    return float(np.log(share / (1 - share)))
