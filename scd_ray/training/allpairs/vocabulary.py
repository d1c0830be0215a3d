"""Learn a vocabulary from a corpus."""

from dataclasses import replace

import numpy as np

from scd_ray.arrays import Array
from scd_ray.compiled import compiled
from scd_ray.features import ngrams as view
from scd_ray.features.ngrams import Grams, views_of
from scd_ray.features.vocabulary import PROFILE_MEASURES, Vocabulary
from scd_ray.training.corpus_vectors import train_fasttext

_BUCKETS = 1 << 21
_LOWEST_FREQUENCY = 4
_COLUMNS = {
    view.WORD: 250,
    view.FRAME_PAIR: 150,
    view.SHAPE: 220,
    view.SUFFIX: 50,
    view.OPENER: 60,
    view.HABIT: 70,
}
_MOST_TRAINING_WORDS = 4_000_000
_WORDS, _DIMENSIONS = 30_000, 64


def learn_vocabulary(grams: Grams, with_rates: bool = True) -> Vocabulary:
    """Learn the idf, the common grams and the word vectors of a corpus.

    Without rates, a profile holds only the measures.
    """
    columns = _common_grams(grams) if with_rates else np.zeros(0, np.uint32)
    words, vectors = _word_vectors(grams)
    features = len(columns) + PROFILE_MEASURES
    raw = Vocabulary(
        # A training document's own grams are counted, and a new one's are not: a floor hides that.
        idf_of(grams, _LOWEST_FREQUENCY),
        columns,
        words,
        vectors,
        mean=np.zeros(features, np.float32),
        scale=np.ones(features, np.float32),
        compared=len(columns) + np.arange(PROFILE_MEASURES),
    )
    profiles, _ = raw.profiles_and_topics(grams)
    return replace(raw, mean=profiles.mean(axis=0), scale=1 / (profiles.std(axis=0) + 0.01))


def idf_of(grams: Grams, lowest_frequency: int = 0) -> Array:
    """Return each bucket's inverse document frequency in these paragraphs, in one byte."""
    frequency = np.zeros(_BUCKETS, np.int32)
    _count_paragraphs(grams.values, grams.starts, np.full(_BUCKETS, -1, np.int32), frequency)
    frequency = np.maximum(frequency, lowest_frequency)
    # Scaled by the corpus's size, so that a network carries over from one corpus to another.
    idf = 1 - np.log1p(frequency) / np.log1p(len(grams.measures))
    return np.asarray(np.round(16 + 176 * idf).astype(np.uint8))


def _common_grams(grams: Grams) -> Array:
    """Choose the commonest grams of each view, whose rates make a profile."""
    sample = grams.values[:: max(1, len(grams.values) // 20_000_000)]
    distinct, counts = np.unique(sample, return_counts=True)
    ranked = distinct[np.argsort(-counts, kind="stable")]
    return np.concatenate([ranked[views_of(ranked) == v][:count] for v, count in _COLUMNS.items()])


def _word_vectors(grams: Grams) -> tuple[Array, Array]:
    # fastText sees each word as its gram, so that text is tokenised in one place.
    step = len(grams.words) // _MOST_TRAINING_WORDS + 1
    paragraphs = np.split(grams.words, grams.word_starts[1:-1])[::step]
    lines = (" ".join(map(str, words.tolist())) for words in paragraphs)
    words, vectors = train_fasttext(lines, model="skipgram", dim=_DIMENSIONS, maxn=0)
    vectors = vectors[:_WORDS] - vectors[:1000].mean(axis=0)
    return np.array(words[:_WORDS], np.uint32), vectors.astype(np.float16)


@compiled
def _count_paragraphs(grams: Array, starts: Array, last_seen_in: Array, frequency: Array) -> None:
    """Count the paragraphs in which each bucket occurs."""
    for row in range(len(starts) - 1):
        for at in range(starts[row], starts[row + 1]):
            bucket = grams[at] & (_BUCKETS - 1)
            frequency[bucket] += last_seen_in[bucket] != row
            last_seen_in[bucket] = row
