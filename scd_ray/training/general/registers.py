"""Learn two axes of register over all grams, by logistic regression.

One runs from people's prose to chat models', and one from unedited prose to proofread. The model
reads only how far a passage lies from the rest of its document, and never reports a position.
"""

import warnings
from collections import defaultdict
from collections.abc import Sequence
from random import Random
from typing import NamedTuple

import numpy as np
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression

from scd_ray.arrays import Array
from scd_ray.features.ngrams import hash_ngrams
from scd_ray.features.style import BUCKETS
from scd_ray.training.general.restyling import unedited
from scd_ray.training.general.sources import Origin, Source

_PEOPLE_SAMPLE, _CHAT_SAMPLE = 4000, 8000  # paragraphs of each genre
_UNEDITED_EVERY = 4
_LONGEST = 900  # characters, so that length does not give an origin away
_LOWEST_FREQUENCY = 8
_IDF_POWER = 0.3


class Registers(NamedTuple):
    """The fields of a `StyleSpace` that are learnt here."""

    register_weights: Array
    register_scale: Array
    register_offset: Array


def learn_registers(sources: Sequence[Source], seed: int) -> Registers:
    """Learn both axes, scaled to zero mean and unit variance in people's prose."""
    random = Random(seed)
    people = _sample(sources, Origin.PERSON, _PEOPLE_SAMPLE, random)
    chat = _sample(sources, Origin.CHAT_MODEL, _CHAT_SAMPLE, random)
    proofread = (people + chat)[::_UNEDITED_EVERY]
    with_slips = [unedited([text], random)[0] for text in proofread]
    typical = _sets(people[::_UNEDITED_EVERY])
    weights = np.column_stack([_axis(people, chat), _axis(with_slips, proofread)])
    # In one byte a weight, which keeps the table in the processor's cache.
    step = np.abs(weights).max(axis=0) / 127 + 1e-12
    rounded = np.round(weights / step).astype(np.int8)
    positions = typical @ rounded.astype(np.float32)
    scale = 1 / (positions.std(axis=0) + 1e-6)
    return Registers(rounded, scale, -positions.mean(axis=0) * scale)


def _sample(sources: Sequence[Source], origin: Origin, most: int, random: Random) -> list[str]:
    """Draw paragraphs of one origin, at most so many from each genre."""
    genres: dict[object, list[str]] = defaultdict(list)
    for source in sources:
        if source.origin is origin:
            genres[source.genre] += source.paragraphs
    return [
        text[:_LONGEST]
        for texts in genres.values()
        for text in random.sample(texts, min(most, len(texts)))
    ]


def _axis(low: list[str], high: list[str]) -> Array:
    """Fit the weights that tell the two ends of an axis apart, or zeros if one has no texts."""
    weights = np.zeros(BUCKETS)
    if not (low and high):
        return weights
    sets = _sets(low + high)
    frequency = np.bincount(sets.indices, minlength=BUCKETS)
    kept = np.flatnonzero(frequency >= _LOWEST_FREQUENCY)
    idf = (sets.shape[0] / (frequency + 50)) ** _IDF_POWER
    sets.data *= idf.astype(np.float32)[sets.indices]
    labels = np.repeat([0, 1], [len(low), len(high)])
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        fitted = LogisticRegression(max_iter=50).fit(sets[:, kept], labels)
    weights[kept] = fitted.coef_[0] * idf[kept]
    return weights


def _sets(paragraphs: list[str]) -> sparse.csr_array:
    """Make each paragraph's set of buckets a row of unit length, as `StyleSpace` reads it."""
    grams = hash_ngrams(paragraphs)
    buckets = (grams.values & (BUCKETS - 1)).view(np.int32)
    entries = np.ones(len(buckets), np.float32), buckets, grams.starts.astype(np.int32)
    sets = sparse.csr_array(entries, (len(paragraphs), BUCKETS))
    sets.sum_duplicates()
    sizes = np.diff(sets.indptr)
    sets.data = np.repeat(1 / np.sqrt(sizes, dtype=np.float32), sizes)
    return sets
