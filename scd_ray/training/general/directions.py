"""Learn the directions of a style space in closed form, as generalised eigenproblems."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import linalg, sparse

from scd_ray.arrays import Array
from scd_ray.features.lookup import index_of
from scd_ray.features.ngrams import CHARACTERS, hash_ngrams, views_of
from scd_ray.features.rates import gram_rates
from scd_ray.features.style import (
    AUTHOR_DIRECTIONS,
    TEXT_DIRECTIONS,
    narration_weights,
    profile_directions,
)
from scd_ray.training.general.sources import Origin, Source, paragraphs_of, texts_of

_COLUMNS = 1200  # rarer grams tell more of the subject than of the author
_SAMPLE = 3000  # paragraphs of each genre
_CEILING = 1.5  # standard deviations above a rate's mean
_PIECE, _MOST_PIECES = 5000, 8  # a work is sampled in pieces of this many characters
_TEXT_RIDGE, _AUTHOR_RIDGE = 1.0, 2.0
_WORK_PENALTY = 3.0  # how much more a gap between one author's works counts than one within a work
_GENRE_PENALTY = 1.0  # so that two texts are not alike merely for being of one genre


class Directions(NamedTuple):
    """The fields of a `StyleSpace` that are learnt here."""

    columns: Array
    ceilings: Array
    projection: Array
    center: Array
    profile_scale: Array


def learn_directions(sources: Sequence[Source], random: np.random.Generator) -> Directions:
    """Choose the common grams, and learn the text and author directions over their rates."""
    samples = _sample_by_genre(sources, random)
    columns = _common_grams(samples)
    sample = [text for texts in samples for text in texts]
    raw = _rates(sample, columns, np.full(len(columns), np.inf, np.float32)).toarray()
    deviations = raw.std(axis=0) + 0.01
    ceilings = raw.mean(axis=0) + _CEILING * deviations

    people = [source for source in sources if source.origin is Origin.PERSON]
    with_works = [source for source in people if source.work] or people
    by_text = _text_directions(sources, columns, ceilings, deviations, random)
    by_author, author_center = _author_directions(with_works, columns, ceilings, deviations)
    projection = np.hstack([by_text, by_author]).astype(np.float32)
    projected = np.minimum(raw, ceilings) @ projection
    center = np.concatenate([projected[:, :TEXT_DIRECTIONS].mean(axis=0), author_center])
    scale = 1 / (profile_directions(projected).std(axis=0) + 1e-6)
    return Directions(columns, ceilings, projection, center.astype(np.float32), scale)


def _sample_by_genre(sources: Sequence[Source], random: np.random.Generator) -> list[list[str]]:
    genres: dict[object, list[str]] = defaultdict(list)
    for source in sources:
        genres[source.group] += source.paragraphs
    return [
        [texts[at] for at in random.permutation(len(texts))[:_SAMPLE]] for texts in genres.values()
    ]


def _common_grams(samples: list[list[str]]) -> Array:
    """Choose the grams that are commonest in two genres of every three."""
    counted = []
    for texts in samples:
        grams = hash_ngrams(texts).values
        counted.append(np.unique(grams[views_of(grams) != CHARACTERS], return_counts=True))
    candidates = np.unique(np.concatenate([grams[counts > 2] for grams, counts in counted]))
    shares = np.zeros((len(samples), len(candidates)))
    for row, (grams, counts) in zip(shares, counted, strict=True):
        row[np.searchsorted(candidates, grams[counts > 2])] = counts[counts > 2] / counts.sum()
    ranked = np.argsort(-np.quantile(shares, 0.35, axis=0), kind="stable")
    return np.asarray(candidates[ranked[:_COLUMNS]])


def _text_directions(
    sources: Sequence[Source],
    columns: Array,
    ceilings: Array,
    deviations: Array,
    random: np.random.Generator,
) -> Array:
    """Find where texts differ most, against how the paragraphs of one text differ."""
    usable = [source for source in sources if len(source.paragraphs) > 2]
    genres = _numbered([source.genre for source in usable])
    chances = np.bincount(genres)[genres] ** -0.7
    drawn = random.choice(len(usable), min(len(usable), 8000), False, chances / chances.sum())
    chosen = [usable[at]._replace(paragraphs=usable[at].paragraphs[:8]) for at in drawn]
    rates = _rates(paragraphs_of(chosen), columns, ceilings).toarray() / deviations
    texts = np.repeat(np.arange(len(chosen)), [len(source.paragraphs) for source in chosen])
    weights = np.ones(len(rates), np.float32)
    within = _covariance(rates - _group_means(rates, texts, weights), weights)
    total = _covariance(rates - rates.mean(axis=0), weights)
    return np.asarray(_widest(total, within, _TEXT_RIDGE, TEXT_DIRECTIONS) / deviations[:, None])


def _author_directions(
    sources: Sequence[Source], columns: Array, ceilings: Array, deviations: Array
) -> tuple[Array, Array]:
    """Find where the authors of a genre differ most, against how one author's works differ.

    Also return the mean of the projected works.
    """
    paragraphs = paragraphs_of(sources)
    lengths = narration_weights(paragraphs)
    rows_by_work = defaultdict(list)
    for source, text in zip(sources, texts_of(sources), strict=True):
        rows_by_work[source.genre, source.author, source.work or text.text].append(text.rows)
    pieces = [
        (work, piece)
        for work, parts in rows_by_work.items()
        for piece in _pieces(np.concatenate(parts), lengths)
    ]
    genres, authors, works = (_numbered([work[:n] for work, _ in pieces]) for n in (1, 2, 3))
    rows = np.concatenate([piece for _, piece in pieces])
    owners = np.repeat(np.arange(len(pieces)), [len(piece) for _, piece in pieces])
    pooling = sparse.csr_array((lengths[rows], (owners, np.arange(len(rows)))))
    sizes = pooling.sum(axis=1)
    pooled = pooling @ _rates([paragraphs[row] for row in rows], columns, ceilings)
    rates = pooled.toarray() / sizes[:, None]

    # An author with one work says nothing of how works differ.
    work_counts = np.bincount(authors[np.unique(works, return_index=True)[1]])[authors]
    weights = np.minimum(sizes, 4000) / np.bincount(authors)[authors] ** 0.4
    weights *= np.where(work_counts > 1, 1, 1e-3)
    weights = (weights / np.sqrt(np.bincount(genres, weights))[genres]).astype(np.float32)
    mean = np.average(rates, axis=0, weights=weights)
    scale = deviations * (np.std(rates / deviations, axis=0).mean() + 1e-6)
    rates = (rates - mean) / scale
    by_genre, by_author, by_work = (
        _group_means(rates, groups, weights) for groups in (genres, authors, works)
    )
    nuisance = _WORK_PENALTY * _covariance(by_work - by_author, weights)
    nuisance += _GENRE_PENALTY * _covariance(by_genre, weights)
    total = _covariance(rates - by_genre, weights) + nuisance
    within = _covariance(rates - by_author, weights) + nuisance
    directions = _widest(total, within, _AUTHOR_RIDGE, AUTHOR_DIRECTIONS) / scale[:, None]
    return directions, mean @ directions


def _pieces(rows: Array, lengths: Array) -> list[Array]:
    """Cut a work's paragraphs into pieces of about equal length."""
    numbers = (np.cumsum(lengths[rows]) - lengths[rows]) // _PIECE
    return np.split(rows, np.flatnonzero(np.diff(numbers)) + 1)[:_MOST_PIECES]


def _rates(paragraphs: Sequence[str], columns: Array, ceilings: Array) -> sparse.csr_array:
    rates = gram_rates(hash_ngrams(paragraphs), index_of(columns), ceilings)
    return sparse.csr_array(tuple(rates), (len(paragraphs), len(columns)))


def _widest(total: Array, within: Array, ridge: float, count: int) -> Array:
    """Return the directions of most total variance for their variance within groups.

    Each is scaled by how much of its variance lies between the groups.
    """
    diagonal = ridge * np.eye(len(total))
    ratios, directions = linalg.eigh(total + diagonal, within + diagonal)
    scaled = (directions * np.sqrt(np.maximum(1 - 1 / ratios, 0)))[:, ::-1][:, :count]
    return np.pad(scaled, ((0, 0), (0, count - scaled.shape[1])))


def _group_means(values: Array, groups: Array, weights: Array) -> Array:
    """Give each row the weighted mean of its group's rows."""
    members = sparse.csr_array((weights, (groups, np.arange(len(groups)))))
    return np.asarray((members @ values) / members.sum(axis=1)[:, None])[groups]


def _covariance(deviations: Array, weights: Array) -> Array:
    weighted = deviations * np.sqrt(weights / weights.sum())[:, None]
    return np.asarray(weighted.T @ weighted)


def _numbered(keys: Sequence[object]) -> Array:
    """Give each distinct key a number, by first appearance."""
    numbers: dict[object, int] = {}
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys])
