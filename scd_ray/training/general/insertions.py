"""Compose problems for the style network: a host's text, with a guest's paragraphs put in."""

from collections.abc import Sequence

import numpy as np

from scd_ray.arrays import Array
from scd_ray.features.style import REGISTERS
from scd_ray.training.allpairs.composing import Passage, chances_of
from scd_ray.training.allpairs.examples import Example
from scd_ray.training.general.sources import random_run

_PROFILE = slice(1 + REGISTERS, None)  # of a style row
_MULTI_AUTHOR_SHARE = 0.5
_CHAT_SHARE = 0.8
_CHAT_CANDIDATES, _PERSON_CANDIDATES = (1, 4, 16, 64), (1, 1, 3)


class InsertionComposer:
    """Draws guests from far away: chat models, and people who write in any genre."""

    def __init__(
        self,
        rows: Array,
        hosts: Sequence[Passage],
        people: Sequence[Passage],
        chat_models: Sequence[Passage],
    ) -> None:
        """Take passages whose row numbers refer to these style rows."""
        self._rows, self._hosts = rows, [host for host in hosts if len(host.rows) > 1]
        self._chances = chances_of(self._hosts)
        self._chat_genres = {passage.genre for passage in chat_models}
        self._people = _Guests(people, rows, _PERSON_CANDIDATES)
        self._chat = _Guests(chat_models, rows, _CHAT_CANDIDATES) if chat_models else self._people

    def draw(self, count: int, window: int, random: np.random.Generator) -> list[Example]:
        """Compose new problems of at most `window` paragraphs, half of them with a guest."""
        examples = []
        for number in random.choice(len(self._hosts), count, p=self._chances):
            host = self._hosts[number]
            longest = window if random.random() < 0.4 else window // 2
            rows = random_run(host.rows, int(random.integers(2, longest + 1)), random)
            example = Example(rows, np.zeros(len(rows), np.int64))
            if random.random() < _MULTI_AUTHOR_SHARE:
                by_chat = host.genre not in self._chat_genres and random.random() < _CHAT_SHARE
                guests = self._chat if by_chat else self._people
                guest = guests.near(self._rows[rows, _PROFILE].mean(axis=0), random)
                if guest.author != host.author:
                    example = _inserted(example, guest.rows, random)
            examples.append(example)
        return examples


class _Guests:
    def __init__(self, passages: Sequence[Passage], rows: Array, candidates: Sequence[int]) -> None:
        self._passages, self._candidates = passages, candidates
        self._cumulative = np.cumsum(chances_of(passages))[:-1]
        self._means = np.array([rows[p.rows, _PROFILE].mean(axis=0) for p in passages])

    def near(self, profile: Array, random: np.random.Generator) -> Passage:
        """Draw a few guests at random, and return the one nearest to a profile."""
        count = self._candidates[int(random.integers(len(self._candidates)))]
        drawn = np.searchsorted(self._cumulative, random.random(count))
        nearest = np.square(self._means[drawn] - profile).sum(axis=1).argmin()
        return self._passages[int(drawn[nearest])]


def _inserted(host: Example, guest: Array, random: np.random.Generator) -> Example:
    """Replace some of the host's paragraphs with a run of the guest's."""
    length = len(host.rows)
    most = 2 if random.random() < 0.7 else length
    run = random_run(guest, int(random.integers(1, min(most, length // 2) + 1)), random)
    places = random_run(np.arange(length), len(run), random)
    if random.random() < 0.25:
        places = np.sort(random.permutation(length)[: len(run)])
    rows, authors = host.rows.copy(), host.authors.copy()
    rows[places], authors[places] = run, 1
    return Example(rows, authors)
