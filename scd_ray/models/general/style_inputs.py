"""What the style network is fed."""

from functools import cache

import numpy as np

from scd_ray.arrays import Array
from scd_ray.features.style import Styles
from scd_ray.features.vocabulary import PROFILE_MEASURES
from scd_ray.models.allpairs.inputs import layout

_TEXT_DIRECTIONS = 16  # further ones tell more of the subject
_FULL_WEIGHT = 800  # characters; a longer paragraph is no surer a sample of its author


def style_rows(styles: Styles) -> Array:
    """Return (paragraphs, features): each paragraph's weight, registers, rarities and profile."""
    weights = 2 * np.clip(styles.lengths, 1, _FULL_WEIGHT) / _FULL_WEIGHT
    profiles = styles.profiles[:, : PROFILE_MEASURES + _TEXT_DIRECTIONS]
    return np.hstack(
        [weights[:, None], styles.registers, styles.rarities, profiles], dtype=np.float32
    )


def style_inputs(rows: Array, windows: Array) -> dict[str, Array]:
    """Gather the style network's inputs for (windows, paragraphs) of numbers of these rows."""
    size = windows.shape[1]
    return {
        "styles": rows[windows.T],  # (paragraphs, windows, features)
        "places": _places(size),  # (paragraphs, places)
        "first": layout(size)["first"],  # (pairs,)
        "second": layout(size)["second"],  # (pairs,)
    }


@cache
def _places(size: int) -> Array:
    position = np.arange(size)
    places = [position == 0, position == size - 1, position / size, np.full(size, np.log(size) - 2)]
    return np.array(places, np.float32).T.copy()
