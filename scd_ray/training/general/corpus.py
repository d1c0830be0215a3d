"""The general model's training texts: split by author, with their features learnt and computed."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from random import Random
from statistics import median

import numpy as np

from scd_ray.arrays import Array
from scd_ray.documents.document import Document, Role
from scd_ray.documents.english import count_words
from scd_ray.documents.roles import roles_of
from scd_ray.errors import UsageError
from scd_ray.features.extractor import FeatureExtractor
from scd_ray.features.ngrams import hash_ngrams
from scd_ray.features.normalization import normalized, without_typography
from scd_ray.features.style import StyleSpace, gram_rarities
from scd_ray.training.allpairs.composing import Passage
from scd_ray.training.allpairs.vocabulary import learn_vocabulary
from scd_ray.training.experiment import split
from scd_ray.training.general.directions import learn_directions
from scd_ray.training.general.registers import learn_registers
from scd_ray.training.general.restyling import unedited
from scd_ray.training.general.sources import PAN_GENRE, Origin, Source, paragraphs_of, texts_of
from scd_ray.training.settings import GeneralSettings

_MOST_PARAGRAPHS = 1000  # of a text
_SHORTEST_MEDIAN_OF_BOOKS = 30_000  # characters
_HELD_BOOK_AUTHORS = 0.4  # few texts are long enough to calibrate on, so more of them are held out
_UNEDITED_SHARE = 0.15
_FOLDS = 3


class TrainingCorpus:
    """Learns a feature extractor from the training authors, and applies it to every text."""

    def __init__(self, sources: Sequence[Source], settings: GeneralSettings) -> None:
        sources = [judged for source in sources if (judged := _as_judged(source)).paragraphs]
        self.counts = dict(sorted(Counter(source.genre for source in sources).items()))
        self.held_authors = _held_authors(sources, settings)
        training = [source for source in sources if source.author not in self.held_authors]
        if not self.held_authors or not any(len(source.paragraphs) > 2 for source in training):
            raise too_few_sources()
        vocabulary = learn_vocabulary(hash_ngrams(paragraphs_of(training)), with_rates=False)
        directions = learn_directions(training, np.random.default_rng(settings.seed))
        rarities = gram_rarities(hash_ngrams(paragraphs_of(training)[::10]), vocabulary.idf)
        standard = rarities.mean(axis=0), 1 / (rarities.std(axis=0) + 0.02)
        style = StyleSpace(*directions, *standard, *learn_registers(training, settings.seed))
        self.extractor = FeatureExtractor(vocabulary, style)

        self.sources = sources + _unedited_copies(sources, Random(settings.seed))
        self.paragraphs, self._texts = paragraphs_of(self.sources), texts_of(self.sources)
        features = self.extractor.extract(self.paragraphs)
        assert features.styles
        registers = self._out_of_fold_registers(style, settings.seed)
        self.styles = features.styles._replace(registers=registers)
        self.features = replace(features, styles=self.styles)

    def texts(self, *origins: Origin, held: bool) -> list[Passage]:
        """Return the held-out authors' texts, or the others'. Unedited copies are one genre."""
        return [
            text._replace(genre="unedited") if source.origin is Origin.UNEDITED_COPY else text
            for source, text in zip(self.sources, self._texts, strict=True)
            if source.origin in origins and (source.author in self.held_authors) == held
        ]

    def _out_of_fold_registers(self, style: StyleSpace, seed: int) -> Array:
        """Place each text by axes that were learnt without its genre.

        Users' genres are new to the axes too. On its own training genres an axis is far steadier,
        and the network and the thresholds would trust it too much.
        """
        folds = _folds(self.sources)
        registers = np.zeros((len(self.paragraphs), len(style.register_scale)), np.float32)
        for fold in range(_FOLDS):
            others = [
                source
                for source, own in zip(self.sources, folds, strict=True)
                if own != fold and source.author not in self.held_authors
            ]
            space = replace(style, **learn_registers(others, seed)._asdict())
            rows = np.flatnonzero(np.repeat(folds == fold, [len(t.rows) for t in self._texts]))
            grams = hash_ngrams([self.paragraphs[row] for row in rows])
            registers[rows] = space.registers(grams)
        return registers


def too_few_sources() -> UsageError:
    """Make the error that says what the general recipe needs of its sources."""
    return UsageError(
        "too few source texts: a genre needs at least four authors, with texts of three paragraphs "
        'of prose or more, in a .jsonl file whose lines hold "author" and "paragraphs"'
    )


def _as_judged(source: Source) -> Source:
    """Keep what the model would judge of a text, in the form in which it would see it."""
    paragraphs = [text for text in map(normalized, source.paragraphs[:10_000]) if text]
    roles = (
        roles_of(Document(paragraphs), paragraphs, count_words(paragraphs)) if paragraphs else []
    )
    prose = [text for text, role in zip(paragraphs, roles, strict=True) if role is Role.PROSE]
    return source._replace(paragraphs=list(map(without_typography, prose[:_MOST_PARAGRAPHS])))


def _held_authors(sources: Sequence[Source], settings: GeneralSettings) -> set[str]:
    """Choose the authors of each genre who are held out for calibration.

    PAN's problems lend many authors, but are not what the model is for, so none of those is.
    """
    genres = defaultdict(list)
    for source in sources:
        genres[source.group].append(source)
    if len(genres) > 1:
        genres.pop(PAN_GENRE, None)
    held: set[str] = set()
    for texts in genres.values():
        share = settings.development_share
        if median(sum(map(len, text.paragraphs)) for text in texts) > _SHORTEST_MEDIAN_OF_BOOKS:
            share = max(share, _HELD_BOOK_AUTHORS)
        authors = sorted({text.author for text in texts})
        held.update(split(authors, replace(settings, development_share=share), fewest=2)[1])
    return held


def _unedited_copies(sources: Sequence[Source], random: Random) -> list[Source]:
    """Copy some people's texts with made-up slips, to stand for learners' writing."""
    return [
        source._replace(
            paragraphs=unedited(source.paragraphs[:14], random), origin=Origin.UNEDITED_COPY
        )
        for source in sources
        if source.origin is Origin.PERSON
        and len(source.paragraphs) > 3
        and random.random() < _UNEDITED_SHARE
    ]


def _folds(sources: Sequence[Source]) -> Array:
    """Deal the genres into folds, or the texts if there are too few genres for that."""
    folds = np.arange(len(sources)) % _FOLDS
    is_chat = np.array([source.origin is Origin.CHAT_MODEL for source in sources])
    genres = np.array([source.genre for source in sources])
    for members in (is_chat, ~is_chat):
        names, numbers, counts = np.unique(genres[members], return_inverse=True, return_counts=True)
        if len(names) >= _FOLDS:
            folds[members] = np.argsort(np.argsort(-counts, kind="stable"))[numbers] % _FOLDS
    return folds
