"""Fit and calibrate the verifiers, on cases composed from held-out authors' works."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression

from scd_ray.arrays import Array
from scd_ray.models.general.verifier import Sample, Verifier, compare_samples, sample_of
from scd_ray.training.allpairs.composing import Passage
from scd_ray.training.general.calibration import fit_scale, operating_point
from scd_ray.training.general.corpus import TrainingCorpus
from scd_ray.training.general.sources import Origin
from scd_ray.training.settings import GeneralSettings

_SHORTEST, _LONGEST = 900, 30_000  # characters of a text
_CASES_PER_AUTHOR = 24
_FEWEST_CASES = 40


class _Case(NamedTuple):
    comparisons: Array  # (2, features): from the model's own mean, and from the genre's
    size: float
    is_other_author: bool


def fit_verifiers(corpus: TrainingCorpus, settings: GeneralSettings) -> list[Verifier]:
    """Fit one verifier from the model's mean and one from a genre's, or none if works are few."""
    texts = corpus.texts(Origin.PERSON, held=True)
    genres = defaultdict(list)
    for text in [text for text in texts if corpus.sources[text.text].work] or texts:
        if corpus.styles.weights[text.rows].sum() >= _SHORTEST:
            genres[text.genre].append(text)
    random = np.random.default_rng(settings.seed)
    cases = [case for members in genres.values() for case in _cases(corpus, members, random)]
    if len(cases) < _FEWEST_CASES:
        return []
    comparisons, sizes, labels = map(np.array, zip(*cases, strict=True))
    return [_fitted(comparisons[:, mean], sizes, labels, settings) for mean in range(2)]


def _fitted(comparisons: Array, sizes: Array, labels: Array, settings: GeneralSettings) -> Verifier:
    """Fit a logistic regression to the cases, and set its scale and thresholds."""
    deviations = comparisons.std(axis=0) + 1e-6
    standard = (comparisons - comparisons.mean(axis=0)) / deviations
    coefficients = LogisticRegression(C=0.03).fit(standard, labels).coef_[0] / deviations
    raw = comparisons @ coefficients
    scale = fit_scale(raw[~labels], sizes[~labels])
    scores = scale.standardize(raw, sizes)
    point = operating_point(
        scores[~labels], scores[labels], settings.false_alarm_rate, settings.multi_author_share
    )
    return Verifier(coefficients.tolist(), scale, point)


def _cases(
    corpus: TrainingCorpus, texts: list[Passage], random: np.random.Generator
) -> Iterator[_Case]:
    """Set each author's references against another of their works, and against a stranger's.

    Half the strangers' texts are the nearest by topic to that other work.
    """
    authors = np.array([text.author for text in texts])
    if len(set(authors)) < 3:
        return
    whole = [sample_of(corpus.paragraphs, corpus.styles, text.rows) for text in texts]
    genre_mean = np.mean([sample.vector for sample in whole], axis=0)
    words = TfidfVectorizer(sublinear_tf=True).fit_transform(sample.excerpt for sample in whole)

    def part_of(number: int, length: float) -> Sample:
        rows = texts[number].rows
        ends = np.cumsum(corpus.styles.weights[rows])
        start = np.searchsorted(ends, random.uniform(0, max(0, ends[-1] - length)))
        end = np.searchsorted(ends, ends[start] + length)
        return sample_of(corpus.paragraphs, corpus.styles, rows[start : max(end, start + 1)])

    for author in sorted(set(authors)):
        own = np.flatnonzero(authors == author)
        works = list({corpus.sources[texts[n].text].work or n: n for n in own}.values())
        for _ in range(min(_CASES_PER_AUTHOR, 3 * len(works) * (len(works) > 1))):
            questioned, *known = random.permutation(works)[: random.choice([2, 3, 3, 4, 6])]
            similarity = random.random(len(texts))
            if random.random() < 0.5:
                similarity = (words @ words[questioned].T).toarray()[:, 0]
            stranger = int(np.where(authors == author, -1, similarity).argmax())
            length, known_length = np.exp(
                random.uniform(np.log(2 * _SHORTEST), np.log(_LONGEST), 2)
            )
            references = [part_of(number, known_length) for number in known]
            means = [np.zeros_like(genre_mean), genre_mean]
            for number in (questioned, stranger):
                compared = compare_samples(
                    corpus.extractor, part_of(number, length), references, means
                )
                yield _Case(*compared, number == stranger)
