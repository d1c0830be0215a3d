"""Learn how strongly sharing each gram tells of one author, by counting.

There are two kinds of tell: within a problem, where all the authors write on one subject, and
across problems, where only an author's lasting habits remain.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from scd_ray.arrays import Array
from scd_ray.compiled import compiled
from scd_ray.features.extractor import ParagraphFeatures
from scd_ray.features.pairs import gram_occurrences, list_bits
from scd_ray.pan.problems import Problem
from scd_ray.training.allpairs.composing import Passage, named_passages
from scd_ray.training.allpairs.examples import Example
from scd_ray.training.allpairs.overlap import families

_FOLDS = 5
_LONGEST = 40
_PRIOR = 3  # the evidence at which a gram's own counts weigh as much as those of its like
_TOGETHER = 3  # authors in a made-up window, and texts by each


def with_tells(
    features: ParagraphFeatures,
    problems: Sequence[tuple[Problem, Example]],
    counted: Sequence[Example],
) -> ParagraphFeatures:
    """`counted` holds the part of each problem's example that may be learnt from.

    A network would trust the tells too much if they knew the answers that it trains on. So an
    example is compared by a table counted without its fold, and all else by the first, full table.
    """
    folds = 1 + families([problem for problem, _ in problems]) % _FOLDS
    tables = features.tables.copy()
    for (_, example), fold in zip(problems, folds, strict=True):
        tables[example.rows] = fold
    learnt = []
    for table in range(1 + _FOLDS):
        kept = [(problems[n][0], counted[n]) for n, fold in enumerate(folds) if fold != table]
        within = [example.select(slice(_LONGEST)) for _, example in kept]
        across = _reunited(named_passages(kept))
        learnt.append(
            [_tells(features.vocabulary.idf, features, windows) for windows in (within, across)]
        )
    tells: Array = np.array(learnt).swapaxes(0, 1)
    # A kind is left out if the corpus says nothing of it.
    vocabulary = replace(features.vocabulary, tells=tells[tells.any(axis=(1, 2))])
    return replace(features, vocabulary=vocabulary, tables=tables)


def _reunited(passages: list[Passage]) -> list[Example]:
    """Windows of paragraphs from different problems, by a few authors of one site."""
    sites: dict[str, dict[str, list[Array]]] = defaultdict(lambda: defaultdict(list))
    for passage in passages:
        sites[passage.genre][passage.author].append(passage.rows)
    random, windows = np.random.default_rng(0), []
    for site in sites.values():
        authors = [texts for texts in site.values() if len(texts) > 1]
        shares = np.array([len(texts) ** 0.7 for texts in authors])  # the prolific are damped
        for _ in range(int(shares.sum()) if len(authors) >= _TOGETHER else 0):
            drawn = [
                (rows[random.integers(len(rows))], author)
                for author in random.choice(len(authors), _TOGETHER, False, shares / shares.sum())
                for text in random.permutation(len(authors[author]))[:_TOGETHER]
                for rows in [authors[author][text]]
            ]
            windows.append(Example(*np.array(drawn).T.copy()))
    return windows


def _tells(idf: Array, features: ParagraphFeatures, windows: list[Example]) -> Array:
    """Roughly the rise in the log odds of one author that sharing a gram brings, in hundredths."""
    counts = np.zeros((len(idf), 2), np.float32)
    for window in windows:
        if window.knows_authors and len(window.rows) and window.is_multi_author:
            _count(features.grams, features.starts, window.rows, window.authors, counts)
    excess, evidence = counts.T
    bands = idf // 4
    usual = np.bincount(bands, excess) / (np.bincount(bands, evidence) + _PRIOR)
    tells = (excess + _PRIOR * usual[bands]) / (evidence + _PRIOR)
    return np.asarray(np.clip(100 * tells, 0, 255).round().astype(np.uint8))


@compiled
def _count(grams: Array, starts: Array, rows: Array, authors: Array, counts: Array) -> None:
    """Add how many more of the pairs that share a gram are one author's than chance would give,
    and the variance of that."""
    size = len(rows)
    chance = ((authors[:, None] == authors).sum() - size) / (size * (size - 1))
    members = np.empty(size, np.uint32)
    distinct, occurrences = gram_occurrences(grams, starts, rows)
    for entry in range(len(distinct)):
        bucket, held = distinct[entry] & (len(counts) - 1), list_bits(occurrences[entry], members)
        if held < 2:
            continue
        same, pairs = 0, held * (held - 1) / 2
        for second in range(held):
            for first in range(second):
                same += authors[members[first]] == authors[members[second]]
        # The pairs of one window repeat one another's evidence.
        weight = 1 / ((held - 1) * np.sqrt(held / 2))
        counts[bucket, 0] += weight * (same - pairs * chance)
        counts[bucket, 1] += weight * pairs * chance * (1 - chance)
