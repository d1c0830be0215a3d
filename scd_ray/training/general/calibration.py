"""Set the general model's scales, thresholds and probabilities on texts by held-out authors."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from scd_ray.arrays import Array
from scd_ray.models.allpairs.operating_point import OperatingPoint
from scd_ray.models.general.calibration import Calibration, LengthScale, body_width, soft_maximum
from scd_ray.models.general.detectors import BLOCKS, NETWORKS, Measurements
from scd_ray.training.allpairs.calibration import platt_scaling, thresholds_for

_BAND = 1.8  # the largest size in a band of like documents, over the smallest
_FEWEST_IN_BAND = 300
_LARGEST_PARAGRAPHS = 100_000
_LONGEST_SCALE = 40_000  # characters; the blocks score alike in all texts longer than this
_SMALLEST_SPREAD = 1e-3


def fit_calibration(single: Measurements) -> Calibration:
    """Learn where each kind's scores lie, from single-author documents of every length."""
    kinds = [_extended(fit_scale(single.scores[:, k], single.sizes[:, k])) for k in NETWORKS]
    characters = np.minimum(single.sizes[:, BLOCKS], _LONGEST_SCALE)
    kinds.append(fit_scale(single.scores[:, BLOCKS], characters))
    unscaled = Calibration(kinds, LengthScale([1], [0], [1]))
    combined = soft_maximum(unscaled.weighted(single.scores, single.sizes))
    return Calibration(kinds, fit_scale(combined, characters))


def fit_scale(scores: Array, sizes: Array) -> LengthScale:
    """Measure the median and the 95th percentile in bands of documents of like size."""
    usable = np.flatnonzero(np.isfinite(scores))
    if len(usable) < 20:
        return LengthScale([1], [0], [1e6])  # so such evidence never flags
    usable = usable[np.argsort(sizes[usable], kind="stable")]
    scores, sizes = scores[usable], sizes[usable]
    edges = [0]
    for at in range(_FEWEST_IN_BAND, len(sizes) - _FEWEST_IN_BAND):
        is_full = at - edges[-1] >= _FEWEST_IN_BAND and sizes[at] > sizes[at - 1]
        if is_full and (sizes[at] + 1 >= _BAND * sizes[edges[-1]] or sizes[at] == sizes[-1]):
            edges.append(at)
    bands = [slice(*ends) for ends in pairwise([*edges, len(sizes)])]
    medians, highs = np.array([np.quantile(scores[band], [0.5, 0.95]) for band in bands]).T
    scale = LengthScale(
        [float(np.exp(np.log(sizes[band]).mean())) for band in bands],
        medians.tolist(),
        np.maximum(highs - medians, _SMALLEST_SPREAD).tolist(),
    )
    return replace(scale, body=body_width(scale.standardize(scores, sizes)))


def operating_point(
    negatives: Array, positives: Array, false_alarm_rate: float, positive_share: float
) -> OperatingPoint:
    """Set thresholds on the negatives' scores, and probabilities for that share of positives."""
    labels = np.repeat([False, True], [len(negatives), len(positives)])
    slope, intercept = platt_scaling(np.concatenate([negatives, positives]), labels)
    shift = np.log(positive_share / (1 - positive_share) * len(negatives) / len(positives))
    point = OperatingPoint(
        thresholds=thresholds_for(negatives),
        multi_author_share=positive_share,
        verdict_scaling=(slope, intercept + float(shift)),
    )
    return point.at(false_alarm_rate)


def _extended(scale: LengthScale) -> LengthScale:
    """Continue the rise of the highest window's score, past the longest texts that were seen."""
    if len(scale.sizes) < 3:
        return scale
    highs: Sequence[float] = np.add(scale.medians, scale.spreads)[-3:].tolist()
    slope = max(0.0, float(np.polyfit(np.log(scale.sizes[-3:]), highs, 1)[0]))
    rise = slope * float(np.log(_LARGEST_PARAGRAPHS / scale.sizes[-1]))
    return LengthScale(
        [*scale.sizes, _LARGEST_PARAGRAPHS],
        [*scale.medians, scale.medians[-1] + rise],
        [*scale.spreads, scale.spreads[-1]],
        scale.body,
    )
