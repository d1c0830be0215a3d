"""Decide who wrote what in a flagged document of several windows.

The blocks divide it into long parts. Each window that stands out then adds a short passage.
"""

from collections.abc import Sequence
from functools import partial

import numpy as np
from scipy.special import expit

from scd_ray.arrays import Array
from scd_ray.models.general.blocks import distances
from scd_ray.models.general.window_authors import Attribution

_STYLE_WEIGHT = 8.0
_OTHER_GUEST = 0.5  # the distance at which a passage is not by an earlier passage's author
_GUEST_CHARACTERS = 3000  # of two passages, at which their distance counts half
_MOST_GUESTS = 20  # the latest, with whom a passage is compared


def with_passages(
    parts: Attribution,
    windows: Sequence[tuple[int, Attribution]],
    vectors: Array,
    weights: Array,
    breaks: Array,
) -> Attribution:
    """Add the passages of these windows, each given with its start and the surest first."""
    authors, changes = parts.authors.copy(), parts.changes.copy()
    guests: dict[int, Array] = {}  # the paragraphs of each author who was found in a window
    for start, window in windows:
        end = start + len(window.authors)
        if np.ptp(authors[start:end]):  # its change is placed already
            continue
        placed = np.diff(window.authors) != 0
        changes[start : end - 1][placed] = window.changes[placed]
        for rows in _passages(start, window.authors, authors, vectors, weights, breaks):
            authors[rows] = _guest_of(rows, guests, int(authors.max()) + 1, vectors, weights)
            guests[authors[rows[0]]] = rows
    is_change = np.diff(authors) != 0
    # The far end of a passage that outgrew its window is as likely as its break in cohesion.
    floor = changes[changes > 0].min()
    changes = np.where(changes > 0, changes, np.maximum(expit(breaks), floor * is_change))
    # Given the changes that were placed, no other boundary is likelier than they are.
    changes[~is_change] = np.minimum(changes[~is_change], changes[is_change].min())
    return Attribution(authors, changes)


def _passages(
    start: int, window: Array, authors: Array, vectors: Array, weights: Array, breaks: Array
) -> list[Array]:
    """Return the paragraphs of each of a window's guests, following one that leaves the window."""
    end = start + len(window)
    edges = np.flatnonzero(np.diff(authors, prepend=-1, append=-1))
    first, last = edges[edges <= start][-1], edges[edges >= end][0]
    members = {int(author): start + np.flatnonzero(window == author) for author in set(window)}
    host = int(window[0])
    if window[0] != window[-1]:
        # One of the two at the window's edges goes on through the part. The other ends somewhere.
        cuts = start + 1 + np.flatnonzero(np.diff(window))
        follow = partial(_follow, slice(first, last), vectors, weights, breaks)
        backward = follow(np.arange(cuts[0] - 1, first - 1, -1))
        forward = follow(np.arange(cuts[-1], last))
        guest, host = (window[0], window[-1]) if backward > forward else (window[-1], window[0])
        _, run = max(backward, forward)
        members[guest] = np.union1d(members[guest], run)
        if len(run) < (window == guest).sum():
            members[guest] = np.array(sorted(run))
    return [rows for author, rows in members.items() if author != host]


def _follow(
    part: slice, vectors: Array, weights: Array, breaks: Array, path: Array
) -> tuple[float, list[int]]:
    """Find where a passage ends along a path through a part. Return its fit and its paragraphs."""
    centred = vectors[part] - np.average(vectors[part], axis=0, weights=weights[part])
    noise = (np.square(centred).sum(axis=1) * weights[part]).mean() + 1e-9
    sums = np.cumsum(centred[path - part.start] * weights[path, None], axis=0)
    inside, whole = np.cumsum(weights[path]), weights[part].sum()
    contrast = np.square(sums).sum(axis=1) / (inside * (1 - inside / whole) + 1) / noise
    ending = np.append(np.log(expit(breaks[np.minimum(path[:-1], path[1:])])), 0)
    fits = _STYLE_WEIGHT * np.log(contrast + 1e-9) + ending
    return float(fits.max()), path[: fits.argmax() + 1].tolist()


def _guest_of(
    rows: Array, guests: dict[int, Array], new: int, vectors: Array, weights: Array
) -> int:
    """Choose the nearest earlier guest, unless there is enough text to show that all differ."""

    def distance(other: Array) -> float:
        if min(len(rows), len(other)) < 2:
            return 0
        size = min(weights[rows].sum(), weights[other].sum())
        apart = distances([vectors[rows], vectors[other]])[0, 1]
        return float(apart * size / (size + _GUEST_CHARACTERS))

    options = [(distance(other), guest) for guest, other in list(guests.items())[-_MOST_GUESTS:]]
    nearest, guest = min(options, default=(np.inf, new))
    return guest if nearest < _OTHER_GUEST else new
