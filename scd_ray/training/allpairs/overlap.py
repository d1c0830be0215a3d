"""Text that problems have in common. PAN reuses posts within an edition, and across editions."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import pairwise

import numpy as np
from scipy import sparse

from scd_ray.arrays import Array
from scd_ray.pan.problems import Problem
from scd_ray.training.allpairs.examples import Example

_SENTENCE_END = re.compile(r"(?<=[.!?])\s+")
_SHORTEST = 40  # characters; a shorter sentence may well be written twice
_BOILERPLATE = 20  # a sentence in more problems than this says nothing of where they come from


def without(
    held_out: Iterable[str], texts: Sequence[str], examples: Sequence[Example]
) -> tuple[list[Example], int]:
    """The examples less every author who wrote a held-out sentence, and the paragraphs so lost."""
    barred = _sentences_in(held_out)
    leaks = np.array([not barred.isdisjoint(_sentences_in([text])) for text in texts])
    kept = [e.select(~np.isin(e.authors, e.authors[leaks[e.rows]])) for e in examples]
    return kept, sum(len(e.rows) for e in examples) - sum(len(e.rows) for e in kept)


def families(problems: Sequence[Problem]) -> Array:
    """A number for each problem, the same for those that share text."""
    holders = defaultdict(list)
    for number, problem in enumerate(problems):
        for sentence in _sentences_in(problem.paragraphs):
            holders[sentence].append(number)
    links = [link for h in holders.values() if len(h) <= _BOILERPLATE for link in pairwise(h)]
    ends = np.array(links, int).reshape(-1, 2).T
    graph = sparse.coo_array((np.ones(len(links)), tuple(ends)), (len(problems), len(problems)))
    return np.asarray(sparse.csgraph.connected_components(graph, directed=False)[1])


def _sentences_in(paragraphs: Iterable[str]) -> set[str]:
    """By sentence, since one edition's unit is a paragraph and another's a sentence."""
    sentences = (s.strip() for text in paragraphs for s in _SENTENCE_END.split(text))
    return {sentence for sentence in sentences if len(sentence) >= _SHORTEST}
