"""Compose problems from single-author texts, so that little but style tells the answer."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import TfidfTransformer

from scd_ray.arrays import Array
from scd_ray.features.extractor import ParagraphFeatures
from scd_ray.pan.problems import Problem
from scd_ray.training.allpairs.examples import Example

_MULTI_AUTHOR_SHARE = 0.6
_NEIGHBOURS, _MOST_GUESTS = 6, 3
_MOST_OTHER_TEXTS = 50
_SEARCHED_TOGETHER = 3000


class Passage(NamedTuple):
    """Some paragraphs by one author, as row numbers of the features."""

    rows: Array
    genre: str
    author: str
    text: int  # which source it is from


def named_passages(problems: Iterable[tuple[Problem, Example]]) -> list[Passage]:
    """Divide each example by author, where the truth names them. A site counts as a genre."""
    return [
        Passage(example.rows[example.authors == author], problem.truth["site"], names[author], at)
        for at, (problem, example) in enumerate(problems)
        if (names := problem.names)
        for author in np.unique(example.authors)
    ]


def chances_of(passages: Sequence[Passage]) -> Array:
    """Return the probability with which each passage should be drawn.

    Prolific authors and large genres are damped, or a network would learn them by heart.
    """
    written = Counter((passage.genre, passage.author) for passage in passages)
    authors = Counter(genre for genre, _ in written)
    shares = [min(len(p.rows), 8) ** 2 / written[p.genre, p.author] ** 0.5 for p in passages]
    totals: dict[str, float] = defaultdict(float)
    for passage, share in zip(passages, shares, strict=True):
        totals[passage.genre] += share
    chances = np.array(shares) * [authors[p.genre] ** 0.3 / totals[p.genre] for p in passages]
    return np.asarray(chances / (chances.sum() or 1))


class _Host(NamedTuple):
    """A passage that a problem can start from, and the passages that may be spliced into it."""

    passage: Passage
    others: list[Passage]  # the nearest by other authors
    own: list[Passage]  # from its author's other texts


class Composer:
    """Draws problems. A problem's length is drawn before its authors, so it gives nothing away."""

    def __init__(self, passages: list[Passage], features: ParagraphFeatures) -> None:
        by_genre = defaultdict(list)
        for passage in passages:
            by_genre[passage.genre].append(passage)
        self._hosts: list[_Host] = []
        for members in by_genre.values():
            by_author = defaultdict(list)
            for passage in members:
                by_author[passage.author].append(passage)
            self._hosts += [
                _Host(passage, others, _other_texts(passage, by_author[passage.author]))
                for passage, others in zip(members, _nearest(members, features), strict=True)
                if others and len(passage.rows) > 1
            ]
        self._weights = chances_of([host.passage for host in self._hosts])

    def __len__(self) -> int:
        return len(self._hosts)

    def draw(
        self,
        count: int,
        window: int,
        random: np.random.Generator,
        two_texts: float = 0,
        strangers: float = 0,
    ) -> list[Example]:
        """Compose new problems of at most `window` paragraphs.

        `two_texts` is how often another text by the host's author is spliced in, and `strangers`
        how often the other authors come from anywhere, not from the nearest texts.
        """
        hosts = [self._hosts[n] for n in random.choice(len(self._hosts), count, p=self._weights)]
        examples = []
        for host in hosts:
            if random.random() < strangers:
                drawn = (hosts[number].passage for number in random.integers(count, size=3))
                others = {p.author: p for p in drawn if p.author != host.passage.author}
                host = host._replace(others=list(others.values()) or host.others)
            examples.append(_compose(host, window, two_texts, random))
        return examples


def _compose(drawn: _Host, window: int, two_texts: float, random: np.random.Generator) -> Example:
    """Take a run of the host's paragraphs, and splice guests' runs into it."""
    host, others, own = drawn
    shortest = 2 if random.random() < 0.25 else 4
    length = min(len(host.rows), int(random.integers(shortest, window + 1)))
    start = int(random.integers(len(host.rows) - length + 1))
    rows, authors = host.rows[start : start + length].tolist(), [0] * length
    is_multi = random.random() < _MULTI_AUTHOR_SHARE
    order, count = random.permutation(len(others)), random.integers(1, _MOST_GUESTS + 1)
    guests = [others[n] for n in order[:count]] if is_multi else []
    # Another text by the same author is a change of topic that is no change of style.
    if own and random.random() < (two_texts / 3 if is_multi else two_texts):
        guests.insert(0, own[random.integers(len(own))])
    for number, guest in enumerate(guests, start=1):
        size = min(len(guest.rows), int(random.integers(1, max(1, length // 2) + 1)))
        place = int(random.integers(length - size + 1))
        spare = len(guest.rows) - size
        # Half the time from the like place in the other text: an ending for an ending.
        like_place = round(spare * (start + place) / max(len(host.rows) - size, 1))
        origin = like_place if random.random() < 0.5 else int(random.integers(spare + 1))
        run = guest.rows[origin : origin + size].tolist()
        labels = [0 if guest.author == host.author else number] * size
        # The run replaces paragraphs, or pushes them on; the length stays.
        resume = place + size if random.random() < 0.5 else place
        spliced = (authors[:place] + labels + authors[resume:])[:length]
        if 0 in spliced:
            rows, authors = (rows[:place] + run + rows[resume:])[:length], spliced
    return Example(np.array(rows), np.array(authors))


def _other_texts(passage: Passage, same_author: list[Passage]) -> list[Passage]:
    """Sample the passages from other texts by this passage's author."""
    step = len(same_author) // _MOST_OTHER_TEXTS + 1
    spread = same_author[passage.rows[0] % step :: step]
    return [other for other in spread if other.text != passage.text]


def _nearest(passages: list[Passage], features: ParagraphFeatures) -> list[list[Passage]]:
    """Find for each passage the nearest by topic of a few different other authors."""
    neighbours = []
    for start in range(0, len(passages), _SEARCHED_TOGETHER):
        # The last batch reaches back, so that it has as many to choose from as the others.
        batch = passages[: start + _SEARCHED_TOGETHER][-_SEARCHED_TOGETHER:]
        words = TfidfTransformer(sublinear_tf=True).fit_transform(_word_counts(batch, features))
        similarity = (words @ words.T).toarray()
        authors = np.unique([passage.author for passage in batch], return_inverse=True)[1]
        similarity[authors[:, None] == authors] = -1
        wanted = min(_SEARCHED_TOGETHER, len(passages) - start)
        for row in similarity[-wanted:]:
            nearest: dict[str, Passage] = {}
            for number in np.argsort(-row, kind="stable"):
                if row[number] < 0 or len(nearest) == _NEIGHBOURS:
                    break
                nearest.setdefault(batch[number].author, batch[number])
            neighbours.append(list(nearest.values()))
    return neighbours


def _word_counts(passages: list[Passage], features: ParagraphFeatures) -> sparse.csr_array:
    grams, starts = features.grams.words, features.grams.word_starts
    words = [grams[starts[p.rows[0]] : starts[p.rows[-1] + 1]] for p in passages]
    distinct, columns = np.unique(np.concatenate(words), return_inverse=True)
    rows = np.repeat(np.arange(len(passages)), [len(part) for part in words])
    shape = (len(passages), len(distinct) + 1)
    return sparse.csr_array((np.ones(len(rows), np.float32), (rows, columns)), shape=shape)
