"""What the papers' models share: they judge pairs of paragraphs, and attribute by Algorithm 1."""

from abc import abstractmethod
from collections.abc import Callable

import numpy as np

from scd_ray.arrays import Array
from scd_ray.models.finding import Finding
from scd_ray.models.model import Model
from scd_ray.models.papers.attribution import attribute


class PairwiseModel(Model):
    most_paragraphs = 2000  # Algorithm 1 is quadratic

    @abstractmethod
    def encode(self, documents: list[list[str]]) -> Array:
        """A row for each paragraph of all the documents."""

    @abstractmethod
    def judge_pairs(self, pairs: Array) -> Array:
        """The probability of a change, for (pairs, 2, features) of rows."""

    @abstractmethod
    def judge_documents(self, documents: list[Array]) -> tuple[Array, list[Array]]:
        """From each document's rows: the probabilities of several authors and of each change."""

    def find(self, documents: list[list[str]]) -> list[Finding]:
        return self.find_in(self.encode(documents), [len(document) for document in documents])

    def find_in(self, rows: Array, lengths: list[int]) -> list[Finding]:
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
        return in_chunks(lambda chunk: self.judge_pairs(rows[chunk]), pairs)


def in_chunks(function: Callable[[Array], Array], items: Array, size: int = 512) -> Array:
    return np.concatenate([function(items[at : at + size]) for at in range(0, len(items), size)])
