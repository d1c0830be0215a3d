"""Deibel and Löfflad's Algorithm 1, for many documents at once.

Where the style changes, a paragraph takes the author of the first earlier paragraph that it does
not differ from, or else a new one. No comparison depends on the answer to another, so those of
all documents can go through the network together.
"""

from collections.abc import Callable, Sequence

import numpy as np

from scd_ray.arrays import Array

_PAIRS_AT_ONCE = 200_000


def attribute(
    changes: Sequence[Sequence[int]], differ: Callable[[Array], Array]
) -> list[list[int]]:
    """Return each document's authors, given its changes.

    `differ` judges (pairs, 2) of row numbers, which are counted across all the documents.
    """
    firsts = np.cumsum([0, *(len(gaps) + 1 for gaps in changes)]).tolist()
    matches = _first_matches(changes, firsts, differ)
    answers = []
    for first, gaps in zip(firsts, changes, strict=False):
        authors, count = [1], 1
        for row, change in enumerate(gaps, start=first + 1):
            if not change:
                authors.append(authors[-1])
            elif row in matches:
                authors.append(authors[matches[row] - first])
            else:
                authors.append(count := count + 1)
        answers.append(authors)
    return answers


def _first_matches(
    changes: Sequence[Sequence[int]], firsts: list[int], differ: Callable[[Array], Array]
) -> dict[int, int]:
    """Find for each row after a change the first earlier one that it does not differ from."""
    # Each row that has no match yet, with the next row to compare it with.
    waiting = {
        first + at: first
        for first, gaps in zip(firsts, changes, strict=False)
        for at, change in enumerate(gaps, start=1)
        if change
    }
    matches: dict[int, int] = {}
    step = 1
    # In rounds of growing size, so that few comparisons are made past the first match.
    while waiting:
        pairs = [
            (earlier, row)
            for row, start in waiting.items()
            for earlier in range(start, min(start + step, row))
        ]
        for (earlier, row), differs in zip(pairs, differ(np.array(pairs)).tolist(), strict=True):
            if not differs:
                matches.setdefault(row, earlier)
        waiting = {
            row: start + step
            for row, start in waiting.items()
            if row not in matches and start + step < row
        }
        step = max(1, min(2 * step, _PAIRS_AT_ONCE // (len(waiting) + 1)))
    return matches
