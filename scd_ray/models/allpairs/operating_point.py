"""Turn a network's scores into verdicts and probabilities."""

from dataclasses import dataclass, field, replace

import numpy as np

from scd_ray.arrays import Array, sigmoid
from scd_ray.errors import UsageError

FALSE_ALARM_RATES = (0.005, 0.01, 0.02, 0.03, 0.05, 0.07, 0.1, 0.15, 0.2, 0.3, 0.5)


@dataclass(frozen=True)
class OperatingPoint:
    """The thresholds and scalings that calibration set for a model."""

    threshold: float = 0.0  # a document is flagged above this score
    false_alarm_rate: float | None = None  # what the threshold was set for
    thresholds: list[float] = field(default_factory=list)  # for each of FALSE_ALARM_RATES
    # A score loses this much each time the number of windows grows e-fold, since each window is
    # another chance of a false alarm.
    length_penalty: float = 0.0
    multi_author_share: float | None = None  # what the probabilities assume
    verdict_scaling: tuple[float, float] = (1.0, 0.0)  # slope and intercept, in logits
    change_scaling: tuple[float, float] = (1.0, 0.0)  # the same, given several authors
    change_threshold: float = 0.5  # the decoder favours changes more likely than this
    label_weights: tuple[float, ...] = (1.0,)  # its reward for the first author, the second...

    def at(self, false_alarm_rate: float) -> "OperatingPoint":
        """Return this point with its threshold moved to another false-alarm rate."""
        lowest, *_, highest = FALSE_ALARM_RATES
        if not self.thresholds:
            raise UsageError(
                "this model saw too few single-author documents to set a false-alarm rate"
            )
        if not lowest <= false_alarm_rate <= highest:
            raise UsageError(
                f"the false-alarm rate must be from {lowest} to {highest} (0.05 is 5%), "
                f"not {false_alarm_rate}"
            )
        threshold = np.interp(np.log(false_alarm_rate), np.log(FALSE_ALARM_RATES), self.thresholds)
        return replace(self, threshold=float(threshold), false_alarm_rate=false_alarm_rate)

    def probability(self, scores: Array) -> Array:
        """Return the probability of several authors for each score."""
        return sigmoid(self.verdict_scaling[0] * scores + self.verdict_scaling[1])

    def probabilities(self, scores: Array, logits: Array) -> tuple[Array, Array]:
        """Return the probabilities of several authors in each window, and of each change."""
        several = self.probability(scores)
        differ = -np.diagonal(logits, 1, 1, 2)
        slope, intercept = self.change_scaling
        return several, several[:, None] * sigmoid(slope * differ + intercept)
