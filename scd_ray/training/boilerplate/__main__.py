"""Rebuild the shipped classifier: python -m scd_ray.training.boilerplate SOURCES...

The sources are folders of texts as the general recipe takes them, and stand for people's own prose.
"""

import sys
from collections import defaultdict
from pathlib import Path
from random import Random

import numpy as np
from scipy import sparse
from sklearn.linear_model import LogisticRegression

from scd_ray.arrays import Array, pack
from scd_ray.documents.sentences import sentences_in
from scd_ray.features.normalization import normalized
from scd_ray.features.words import hash_words
from scd_ray.models.boilerplate import BUCKET_BITS, WEIGHTS, bucket_of, length_scale
from scd_ray.storage import folder_at
from scd_ray.training.general.sources import read_sources

_OF_EACH_GENRE = 3000
_COPIES = 30  # of each example, each time with other words missing or other sentences beside it
_DROPPED_WORDS = 0.25


def examples(name: str) -> list[list[str]]:
    """Return the paragraphs of each section of a file of examples."""
    sections = Path(__file__).with_name(name).read_text(encoding="utf-8").split("#")
    return [lines for section in sections if (lines := list(filter(None, section.split("\n")[1:])))]


def real_prose(folders: list[str], random: Random) -> list[str]:
    """Sample people's own paragraphs from each genre of the sources."""
    genres: dict[str, list[str]] = defaultdict(list)
    for source in (source for folder in folders for source in read_sources(folder_at(folder))):
        # A text's last paragraph is often a biography or thanks, so it is not taken for prose.
        genres[source.genre] += (text for text in source.paragraphs[:-1] if len(text) >= 100)
    drawn = (random.sample(texts, min(len(texts), _OF_EACH_GENRE)) for texts in genres.values())
    return [normalized(text) for texts in drawn for text in texts]


def fit(
    kinds: list[list[str]], lookalikes: list[str], prose: list[str], random: Random
) -> dict[str, Array]:
    """Fit the classifier, and return its weights as they are stored."""
    positives = [text for kind in kinds for text in _varied(kind, prose, random)]
    negatives = prose + _varied(lookalikes, prose, random)
    rows = _matrix(positives + negatives)
    # Rare words count for more: the examples are too few to show each common one often.
    scale = np.log(
        len(prose) / (np.bincount(rows[len(positives) :].indices, minlength=rows.shape[1]) + 30)
    )
    scale = np.maximum(scale, 0.5) / 4
    labels = np.repeat([1, 0], [len(positives), len(negatives)])
    fitted = LogisticRegression(class_weight="balanced", max_iter=300).fit(rows * scale, labels)
    return {"weights": (fitted.coef_[0] * scale).astype(np.float16), "bias": fitted.intercept_[0]}


def _varied(paragraphs: list[str], prose: list[str], random: Random) -> list[str]:
    """Recombine sentences, drop words and mix in a little prose, so no one wording is learnt."""
    sentences = [sentence for text in paragraphs for sentence in sentences_in(text)]
    varied = []
    for text in paragraphs * _COPIES:
        own = sentences_in(text)
        parts = random.sample(own, random.randint(1, len(own)))
        parts += random.sample(sentences, random.randint(len(parts) == 1, 2))
        kept = [word for word in " ".join(parts).split() if random.random() > _DROPPED_WORDS]
        varied.append(" ".join(kept + random.choice(prose).split()[: random.randint(0, len(kept))]))
    return varied


def _matrix(paragraphs: list[str]) -> sparse.csr_array:
    words = hash_words(paragraphs)
    counts = np.diff(words.starts)
    values = np.repeat(np.repeat(list(map(length_scale, counts)), counts) * words.is_new, 3)
    shape = len(paragraphs), 1 << BUCKET_BITS
    rows = sparse.csr_array((values, bucket_of(words.hashes).ravel(), 3 * words.starts), shape)
    rows.sum_duplicates()
    return rows


if __name__ == "__main__":
    seeded = Random(0)
    [close_to_boilerplate] = examples("prose.txt")
    classifier = fit(
        examples("boilerplate.txt"), close_to_boilerplate, real_prose(sys.argv[1:], seeded), seeded
    )
    WEIGHTS.write_bytes(pack(classifier))
