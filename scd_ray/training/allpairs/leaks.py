"""Keep held-out text out of training. PAN reuses posts within an edition, and across editions."""

import re
from collections.abc import Iterable, Sequence

import numpy as np

from scd_ray.training.allpairs.examples import Example

_SENTENCE_END = re.compile(r"(?<=[.!?])\s+")
_SHORTEST = 40  # characters; a shorter sentence may well be written twice


def without_leaks(
    held_out: Iterable[str], texts: Sequence[str], examples: Sequence[Example]
) -> tuple[list[Example], int]:
    """Remove every author who wrote a held-out sentence, and count the paragraphs so lost."""
    barred = _sentences_in(held_out)
    leaks = np.array([not barred.isdisjoint(_sentences_in([text])) for text in texts])
    kept = []
    for example in examples:
        leaking_authors = example.authors[leaks[example.rows]]
        kept.append(example.select(~np.isin(example.authors, leaking_authors)))
    return kept, sum(len(e.rows) for e in examples) - sum(len(e.rows) for e in kept)


def _sentences_in(paragraphs: Iterable[str]) -> set[str]:
    """Split into sentences, since one edition's unit is a paragraph and another's a sentence."""
    sentences = (s.strip() for text in paragraphs for s in _SENTENCE_END.split(text))
    return {sentence for sentence in sentences if len(sentence) >= _SHORTEST}
