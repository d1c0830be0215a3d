"""Training examples, and ways to vary them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from scd_ray.arrays import Array
from scd_ray.pan.problems import Problem


class Example(NamedTuple):
    """Some paragraphs, as row numbers of the features, with who wrote each."""

    rows: Array
    authors: Array
    knows_authors: bool = True  # otherwise `authors` numbers the runs, and any may be a return

    def select(self, positions: Array | slice) -> "Example":
        """Keep only the paragraphs at these positions."""
        return self._replace(rows=self.rows[positions], authors=self.authors[positions])

    @property
    def is_multi_author(self) -> bool:
        return bool((self.authors != self.authors[0]).any())


def examples_of(problems: Sequence[Problem]) -> list[Example]:
    """Make an example of each problem, for features that hold all their paragraphs in order."""
    ends = np.cumsum([len(problem.paragraphs) for problem in problems])
    return [
        Example(np.arange(end - len(p.paragraphs), end), np.array(p.authors), p.knows_authors)
        for p, end in zip(problems, ends, strict=True)
    ]


def cropped(example: Example, size: int, random: np.random.Generator) -> Example:
    """Cut an example to a random run of at most `size` paragraphs."""
    spare = len(example.rows) - size
    start = random.integers(spare + 1) if spare > 0 else 0
    return example.select(slice(start, start + size))


def remixed(example: Example, shuffle: float, random: np.random.Generator) -> Example:
    """Make a new example by dropping an author or some paragraphs, and perhaps reordering it."""
    length = len(example.rows)
    if not example.knows_authors:
        # Whole runs must stay, or two that are not known to differ would become neighbours.
        keep = random.random(length) > 0.3
        keep[np.unique(example.authors, return_index=True)[1]] = True
    elif example.is_multi_author and random.random() < 0.4:
        keep = example.authors != random.choice(example.authors)
    else:
        keep = random.random(length) > 0.2
    positions = np.flatnonzero(keep) if keep.sum() > 1 else np.arange(length)
    if example.knows_authors and random.random() < shuffle:
        positions = random.permutation(positions)
    return example.select(positions)
