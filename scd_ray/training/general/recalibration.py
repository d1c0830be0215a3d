"""Move a model's scales to a new genre, from as few as thirty documents.

So few say nothing of the 95th percentile, and some of them may have several authors. So only the
median and the width of the bulk are measured, and the tail's shape is taken from the old scale,
unless the 90th percentile shows it to be heavier.
"""

from dataclasses import replace

import numpy as np

from scd_ray.arrays import Array
from scd_ray.models.general.calibration import Calibration, LengthScale, body_width, soft_maximum
from scd_ray.models.general.detectors import BLOCKS, Measurements

_FEWEST_SCORES = 15
_FEWEST_FOR_COMBINED = 300  # with fewer, moving that scale too would only add noise
_CAUTION = 5
# The number of documents at which a measured figure counts as much as the old scale's.
_MEDIAN_PRIOR, _SPREAD_PRIOR, _SLOPE_PRIOR = 1, 15, 10
_OUTLIER = 1.0  # standard scores from the median; further ones count as this far
_USUAL_90TH = 0.79  # percentile of single-author documents' combined scores, whose 95th is 1
_TAIL_POWER = 1.5  # a tail that is heavy at the 90th percentile is heavier still at the 95th
_MOST_STRETCH = 1.5  # a heavier tail than this is more likely made of multi-author documents


def recalibrated(calibration: Calibration, documents: Measurements) -> Calibration:
    """Move each scale, so that these documents score as single-author ones did before."""
    scores, sizes = documents.scores, documents.sizes
    kinds = [_moved(scale, scores[:, k], sizes[:, k]) for k, scale in enumerate(calibration.kinds)]
    moved = replace(calibration, kinds=kinds)
    if len(scores) >= _FEWEST_FOR_COMBINED:
        combined = soft_maximum(moved.weighted(scores, sizes))
        moved = Calibration(kinds, _moved(moved.combined, combined, sizes[:, BLOCKS]))
    # The tail of a class's essays says nothing of a book among them.
    longest = np.log(np.quantile(sizes[:, BLOCKS], 0.9) * np.array([2, 8]))
    stretch = _tail_stretch(moved.scores(documents))
    spreads = moved.combined.spreads * np.interp(
        np.log(moved.combined.sizes), longest, [stretch, 1]
    )
    return Calibration(kinds, replace(moved.combined, spreads=spreads.tolist()))


def _tail_stretch(scores: Array) -> float:
    """Widen the scale for a genre whose scores have a heavy tail, as learners' essays do."""
    at_90th, at_95th = np.quantile(scores, [0.9, 0.95])
    # Multi-author documents raise the 95th percentile sooner, so the 90th limits what it can claim.
    foreseen = max(1, at_90th / _USUAL_90TH) ** _TAIL_POWER
    return float(np.clip(min(at_95th, foreseen), 1, _MOST_STRETCH))


def _moved(scale: LengthScale, scores: Array, sizes: Array) -> LengthScale:
    """Shift, tilt and stretch one scale towards these scores, the more so the more there are."""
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
