"""Burrows' Delta in its cosine form, on the commonest words: the usual baseline of stylometry."""

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.preprocessing import StandardScaler, normalize

_BLOCK = 3000  # words


class Delta:
    def __init__(self, texts, words=300):
        """Learn the words and their spread from these lists of paragraphs."""
        joined = [" ".join(text) for text in texts]
        self._rates = TfidfVectorizer(
            max_features=words, use_idf=False, norm="l1", token_pattern=r"[a-z']+"
        ).fit(joined)
        self._scaler = StandardScaler().fit(self._rates.transform(joined).toarray())

    def distances(self, texts):
        vectors = normalize(self._scaler.transform(self._rates.transform(texts).toarray()))
        return 1 - vectors @ vectors.T

    def spread(self, paragraphs):
        """The 90th percentile of the distances between a text's blocks."""
        words = " ".join(paragraphs).split()
        blocks = np.array_split(np.array(words, object), max(2, len(words) // _BLOCK))
        distances = self.distances(list(map(" ".join, blocks)))
        return np.quantile(distances[np.triu_indices(len(blocks), 1)], 0.9)
