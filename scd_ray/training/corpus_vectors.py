"""Train word vectors on a corpus with fastText."""

import tempfile
from collections.abc import Iterable

import fasttext
import numpy as np

from scd_ray.arrays import Array


def train_fasttext(lines: Iterable[str], **settings: object) -> tuple[list[str], Array]:
    """Return the words, commonest first, and their (words, dimensions) vectors."""
    with tempfile.NamedTemporaryFile("w", encoding="utf-8") as corpus:
        corpus.writelines(f"{line}\n" for line in lines)
        corpus.flush()
        # On several threads, each run gives different vectors.
        model = fasttext.train_unsupervised(
            corpus.name, thread=1, verbose=0, minCount=3, bucket=100_000, **settings
        )
    words = [word for word in model.words if word != "</s>"]
    return words, np.array([model[word] for word in words], np.float32)
