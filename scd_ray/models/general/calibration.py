"""Put the kinds of evidence on one scale at every length, and combine them into one score."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from scd_ray.arrays import Array
from scd_ray.models.general.blocks import CHUNK, FEWEST_CHUNKS
from scd_ray.models.general.detectors import BLOCKS, Measurements

# The share of single-author documents above a standard score falls e-fold in about a third of a
# unit. So the combined score is close to the harmonic mean of the kinds' p-values.
SHARPNESS = 3.0
# The blocks' share of the false alarms grows smoothly with length. The networks split the rest.
_BLOCK_LENGTHS, _BLOCK_SHARES = (FEWEST_CHUNKS * CHUNK, 12_000, 50_000), (1e-3, 0.2, 0.7)
_STYLE_SHARE = 0.33
# A modest gap in style or between blocks is usual in one writer's text. Below the 95th percentile,
# their scores fall this much faster, so that they do not blur the ranking by cohesion.
_SLOPES_BELOW_95TH = np.array([1, 2.5, 2.5])


@dataclass(frozen=True)
class LengthScale:
    """Where the scores of single-author documents lie, at several sizes of document."""

    sizes: list[float]
    medians: list[float]
    spreads: list[float]  # from the median to the 95th percentile
    body: float = 0.5  # the `body_width` of the standard scores

    def standardize(self, scores: Array, sizes: Array) -> Array:
        """Rescale scores, so that single-author documents have median 0 and 95th percentile 1."""
        at, known = np.log(sizes), np.log(self.sizes)
        centred = scores - np.interp(at, known, self.medians)
        return np.asarray(centred / np.interp(at, known, self.spreads))


@dataclass(frozen=True)
class Calibration:
    """The scale of each kind of evidence, and that of their combination."""

    kinds: list[LengthScale]
    combined: LengthScale  # by characters

    @classmethod
    def from_dict(cls, content: dict[str, Any]) -> "Calibration":
        kinds = [LengthScale(**scale) for scale in content["kinds"]]
        return cls(kinds, LengthScale(**content["combined"]))

    def weighted(self, scores: Array, sizes: Array) -> Array:
        """Standardise (documents, kinds) of scores, and lower each by its kind's share."""
        standard = np.column_stack(
            [scale.standardize(scores[:, k], sizes[:, k]) for k, scale in enumerate(self.kinds)]
        )
        standard = np.where(standard < 1, 1 + _SLOPES_BELOW_95TH * (standard - 1), standard)
        blocks = np.interp(np.log(sizes[:, BLOCKS]), np.log(_BLOCK_LENGTHS), _BLOCK_SHARES)
        shares = np.column_stack([np.outer(1 - blocks, [1 - _STYLE_SHARE, _STYLE_SHARE]), blocks])
        return np.asarray(standard + np.log(shares) / SHARPNESS)

    def scores(self, measured: Measurements) -> Array:
        """Return the one score for each document that the threshold applies to."""
        return self.combine(self.weighted(measured.scores, measured.sizes), measured.sizes)

    def combine(self, weighted: Array, sizes: Array) -> Array:
        """Combine each document's weighted kinds of evidence into its one score."""
        return self.combined.standardize(soft_maximum(weighted), sizes[:, BLOCKS])


def body_width(standard: Array) -> float:
    """Measure how widely the bulk of some scores lies, heedless of the highest tenth."""
    low, high = np.quantile(standard, [0.1, 0.9])
    return float(np.clip(standard, low, high).std()) + 1e-3


def soft_maximum(weighted: Array) -> Array:
    """Combine scores, so that any one can make the result high and several a little higher."""
    return np.asarray(np.logaddexp.reduce(SHARPNESS * weighted, axis=-1) / SHARPNESS)
