"""Move a model's scales to a new genre, from as few as thirty documents.

So few say nothing of the 95th percentile, and some of them may have several authors. So only the
median and the width of the bulk are measured, and the tail's shape is taken from the old scale.
"""

from dataclasses import replace

import numpy as np

from scd_ray.arrays import Array
from scd_ray.models.general.calibration import Calibration, LengthScale, body_width, soft_maximum
from scd_ray.models.general.detectors import BLOCKS, Measurements

_FEWEST_SCORES = 15
_FEWEST_FOR_COMBINED = 300  # with fewer, moving that scale too would only add noise
_CAUTION = 3
# The number of documents at which a measured figure counts as much as the old scale's.
_MEDIAN_PRIOR, _SPREAD_PRIOR, _SLOPE_PRIOR = 1, 15, 10
_OUTLIER = 1.0  # standard scores from the median; further ones count as this far


def recalibrated(calibration: Calibration, documents: Measurements) -> Calibration:
    scores, sizes = documents.scores, documents.sizes
    kinds = [_moved(scale, scores[:, k], sizes[:, k]) for k, scale in enumerate(calibration.kinds)]
    if len(scores) < _FEWEST_FOR_COMBINED:
        return replace(calibration, kinds=kinds)
    combined = soft_maximum(replace(calibration, kinds=kinds).weighted(scores, sizes))
    return Calibration(kinds, _moved(calibration.combined, combined, sizes[:, BLOCKS]))


def _moved(scale: LengthScale, scores: Array, sizes: Array) -> LengthScale:
    usable = np.isfinite(scores)
    if (count := usable.sum()) < _FEWEST_SCORES:
        return scale
    standard, lengths = scale.standardize(scores[usable], sizes[usable]), np.log(sizes[usable])
    # The genre's scores may rise or fall with length otherwise than the old scale has it.
    centred = lengths - lengths.mean()
    clipped = np.clip(standard - np.median(standard), -_OUTLIER, _OUTLIER)
    slope = centred @ clipped / (centred @ centred + _SLOPE_PRIOR)
    level = standard - slope * centred
    median = np.median(level) * count / (count + _MEDIAN_PRIOR)
    stretch = (body_width(level) / scale.body) ** (count / (count + _SPREAD_PRIOR))
    # A threshold that errs low adds more false alarms than one that errs high saves.
    stretch *= 1 + _CAUTION / count

    seen = np.quantile(lengths, [0.02, 0.98])
    knots = np.union1d(np.log(scale.sizes), seen)
    shifts = median + slope * (np.clip(knots, *seen) - lengths.mean())
    medians, spreads = (
        np.interp(knots, np.log(scale.sizes), v) for v in (scale.medians, scale.spreads)
    )
    return LengthScale(
        np.exp(knots).tolist(),
        (medians + shifts * spreads).tolist(),
        (spreads * stretch).tolist(),
        scale.body,
    )
