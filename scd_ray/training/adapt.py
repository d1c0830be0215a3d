"""Adapt a model for real documents to a user's own genre, from documents without labels.

Each document is taken to have one author, and problems are composed by splicing them together.
"""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from scd_ray.arrays import unpack_weights
from scd_ray.documents.corpus import Corpus, Item
from scd_ray.documents.document import Role
from scd_ray.documents.roles import roles_of, why_inconclusive
from scd_ray.errors import DocumentError, UsageError
from scd_ray.features.fitting import refit
from scd_ray.features.grams import Grams, cut
from scd_ray.features.normal import normalised
from scd_ray.models.allpairs.model import AllPairsModel
from scd_ray.models.allpairs.operating_point import OperatingPoint
from scd_ray.models.folder import SavedModel, save
from scd_ray.models.manifest import Manifest
from scd_ray.progress import Progress
from scd_ray.storage import Folder
from scd_ray.training.allpairs.calibration import Outcomes, estimate_impurity, for_real_documents
from scd_ray.training.allpairs.composing import Composer, Passage, passages_of
from scd_ray.training.allpairs.examples import Example
from scd_ray.training.allpairs.sources import Source
from scd_ray.training.experiment import split
from scd_ray.training.settings import AllPairsSettings

FEWEST_DOCUMENTS = 150
MOST_DOCUMENTS = 20_000  # a larger corpus is sampled
_MOST_PARAGRAPHS = 200_000  # longer documents are cut, to this many in all
_CHANGES: dict[str, Any] = {
    "development_share": 0.33,
    "epochs": 6,
    "problems_per_epoch": 10_000,
    "learning_rate": 0.002,
}
_SUSPECT_SHARE = 0.1


@dataclass(frozen=True)
class Part:
    """Some of the corpus's usable documents, with their features."""

    sources: list[Source]
    grams: Grams


@dataclass(frozen=True)
class Gain:
    """How a model does on problems composed from the documents held aside."""

    auc: float
    found: float
    flagged: float  # of the documents as they are


def sample_of(corpus: Corpus, seed: int) -> list[Item]:
    items, _ = corpus.survey()
    _require_documents(len(items))
    chosen = np.random.default_rng(seed).permutation(len(items))[:MOST_DOCUMENTS]
    return [items[number] for number in sorted(chosen)]


def read_part(corpus: Corpus, total: int, items: list[Item]) -> Part:
    sources = list(_sources(corpus, items, _MOST_PARAGRAPHS // total))
    return Part(sources, cut([text for source in sources for text in source.paragraphs]))


def require_adaptable(base: SavedModel) -> None:
    if not base.manifest.settings.get("real_documents"):
        raise UsageError(f"{base.name} is a benchmark model; adapt starts from general or its like")


def adapt(
    base: SavedModel, parts: list[Part], seed: int, output: Folder, progress: Progress
) -> tuple[Manifest, Gain, Gain]:
    """Gives the saved model's manifest, and how the base and it do."""
    sources = [source for part in parts for source in part.sources]
    # A second copy would pass for another author, or leak into the part held aside.
    firsts = {
        tuple(source.paragraphs): number for number, source in reversed(list(enumerate(sources)))
    }
    _require_documents(len(firsts))
    distinct = set(firsts.values())
    passages = [passage for passage in passages_of(sources) if passage.text in distinct]
    values: dict[str, Any] = {**base.manifest.settings, **_CHANGES, "seed": seed}
    settings = AllPairsSettings(**values)
    held = set(split(sorted({passage.author for passage in passages}), settings)[1])
    aside = [passage for passage in passages if passage.author in held]
    train = [passage for passage in passages if passage.author not in held]
    held_documents = len({passage.text for passage in aside})
    if len(held) < 3 or held_documents < FEWEST_DOCUMENTS // 5:
        raise UsageError(
            "too few authors to calibrate: the corpus needs at least 9, none with most of it"
        )

    from scd_ray.training.allpairs.fitting import Fitter

    grams = Grams.join([part.grams for part in parts])
    old = AllPairsModel(base.manifest, base.files)
    vocabulary = refit(old.vocabulary, grams)
    pool = vocabulary.describe(grams)
    weights = unpack_weights(base.files["weights.npz"])

    def fitted(stage: str, chosen: list[Passage], epochs: int) -> Fitter:
        composer, fitter = (
            Composer(chosen, pool),
            Fitter(replace(settings, epochs=epochs), vocabulary, weights),
        )
        draw = partial(
            composer.draw,
            settings.problems_per_epoch,
            settings.window,
            two_texts=settings.two_texts,
            strangers=settings.strangers,
        )
        fitter.fit(lambda _, random: (pool, draw(random)), partial(progress, stage))
        return fitter

    # Trained on as one author, a document with several would be learnt as such, and then missed.
    # One epoch learns the genre but not the documents, and picks the ones to leave out.
    whole = [
        Example(p.rows[: settings.window], np.zeros(len(p.rows[: settings.window]), int))
        for p in train
        if len(p.rows) > 1
    ]
    screen = Outcomes(fitted("Screening", train, 1).forward, vocabulary, pool, whole)
    bar = np.quantile(screen.scores, 1 - _SUSPECT_SHARE)
    suspects = {
        example.rows[0]
        for example, score in zip(screen.examples, screen.scores, strict=True)
        if score > bar
    }
    fitter = fitted("Training", [p for p in train if p.rows[0] not in suspects], settings.epochs)

    progress("Calibrating")
    problems = Composer(aside, pool).draw(10_000, settings.window, np.random.default_rng(seed))
    before = Outcomes(old.forward, old.vocabulary, old.vocabulary.describe(grams), problems)
    after = Outcomes(fitter.forward, vocabulary, pool, problems)
    best = max(before, after, key=Outcomes.auc)
    impurity = estimate_impurity(best, held_documents)
    point = for_real_documents(
        best, settings.false_alarm_rate, settings.multi_author_share, impurity
    )
    gain = _gain(best, point)
    manifest = Manifest(
        recipe="adapt",
        kind=base.manifest.kind,
        settings=asdict(settings),
        training_data={
            "base": base.fingerprint,
            "documents": len(distinct),
            "held_aside": held_documents,
            "estimated_multi_author_share": round(impurity, 3),
            "retrained": best is after,
        },
        scores={"AUC": round(gain.auc, 4), "found": round(gain.found, 4)},
        operating_point=asdict(point),
    )
    save(manifest, fitter.files() if best is after else base.files, output)
    return manifest, _gain(before, old.point), gain


def _sources(corpus: Corpus, items: list[Item], longest: int) -> Iterator[Source]:
    for item, row in corpus.with_rows(items):
        try:
            document = corpus.read(item, row)
        except DocumentError:
            continue
        seen = [normalised(text) for text in document.paragraphs]
        prose = [
            text
            for text, role in zip(seen, roles_of(document, seen), strict=True)
            if role is Role.PROSE
        ]
        if not why_inconclusive(seen, prose):
            author = (
                f"author {row.author}"
                if row and row.author not in (None, "")
                else f"document {item.name}"
            )
            yield Source("", author, prose[:longest])


def _gain(outcomes: Outcomes, point: OperatingPoint) -> Gain:
    flagged = (outcomes.scores[~outcomes.is_multi] > point.threshold).mean()
    return Gain(outcomes.auc(), outcomes.found_at(point.threshold), float(flagged))


def _require_documents(count: int) -> None:
    if count < FEWEST_DOCUMENTS:
        raise UsageError(
            f"too small a corpus to calibrate: found {count} usable documents (distinct, in "
            f"English, "
            f"with two paragraphs of prose or more), and adapt needs {FEWEST_DOCUMENTS}"
        )
