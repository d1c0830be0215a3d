"""Learn the paragraphs that many documents of a corpus repeat, such as a course's cover sheet."""

import numpy as np

from scd_ray.features.words import shingles_of
from scd_ray.models.boilerplate import is_repeated

# Fewer than this may as well be copying one another, which must stay in view.
_FEWEST_DOCUMENTS, _SMALLEST_SHARE = 6, 0.02


def without_template(documents: list[list[str]]) -> tuple[set[int], list[list[str]]]:
    """Return the repeated paragraphs' shingles, and the documents without those paragraphs."""
    each = [np.fromiter(set[int]().union(*shingles_of(own)), np.uint64) for own in documents]
    shingles, counts = np.unique(
        np.concatenate([np.zeros(0, np.uint64), *each]), return_counts=True
    )
    common = set(shingles[counts >= max(_FEWEST_DOCUMENTS, _SMALLEST_SHARE * len(each))].tolist())
    template: set[int] = set()
    kept: list[list[str]] = []
    for paragraphs in documents:
        kept.append([])
        for text, own in zip(paragraphs, shingles_of(paragraphs), strict=True):
            if is_repeated(own, common):
                template |= own & common
            else:
                kept[-1].append(text)
    return template, kept
