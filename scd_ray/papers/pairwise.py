"""What the papers' models share: they judge pairs of paragraphs, and attribute by Algorithm 1."""

from abc import abstractmethod
from collections.abc import Callable

import numpy as np

from scd_ray.arrays import Array
from scd_ray.models.finding import Finding
from scd_ray.models.model import Model
from scd_ray.papers.attribution import attribute


class PairwiseModel(Model):
    """A model that finds changes by itself, and leaves the authors to Algorithm 1."""

    most_paragraphs = 2000  # Algorithm 1 is quadratic

    @abstractmethod
    def encode(self, documents: list[list[str]]) -> Array:
        """Return a row of features for each paragraph of all the documents."""

    @abstractmethod
    def judge_pairs(self, pairs: Array) -> Array:
        """Return the probability of a change for (pairs, 2, features) of rows."""

    @abstractmethod
    def judge_documents(self, documents: list[Array]) -> tuple[Array, list[Array]]:
        """Return the probabilities of several authors and of each change, from documents' rows."""

    def find(self, documents: list[list[str]]) -> list[Finding]:
        return self.find_in(self.encode(documents), [len(document) for document in documents])

    def find_in(self, rows: Array, lengths: list[int]) -> list[Finding]:
        """Do as `find`, for documents of these lengths that are encoded already."""
        several, probabilities = self.judge_documents(np.split(rows, np.cumsum(lengths)[:-1]))
        changes = [(gaps > 0.5).astype(int).tolist() for gaps in probabilities]
        authors = attribute(changes, lambda pairs: self.judge(rows, pairs) > 0.5)
        return [
            Finding(p > 0.5, round(p, 4), gaps, chances.astype(float).round(4).tolist(), who)
            for p, gaps, chances, who in zip(
                several.tolist(), changes, probabilities, authors, strict=True
            )
        ]

    def compare(self, paragraphs: list[str]) -> Array:
        upper = np.zeros((len(paragraphs), len(paragraphs)))
        cells = np.triu_indices(len(paragraphs), 1)
        upper[cells] = self.judge(self.encode([paragraphs]), np.stack(cells, axis=1))
        return upper + upper.T

    def judge(self, rows: Array, pairs: Array) -> Array:
        """Return the probability of a change for (pairs, 2) of numbers of these rows."""
        return in_chunks(lambda chunk: self.judge_pairs(rows[chunk]), pairs)


def in_chunks(function: Callable[[Array], Array], items: Array, size: int = 512) -> Array:
    """Apply a function to a few items at a time, which bounds its memory."""
    return np.concatenate([function(items[at : at + size]) for at in range(0, len(items), size)])
