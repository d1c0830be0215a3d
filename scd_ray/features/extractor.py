"""Turn paragraphs into the features that the main models read. A new block is added here."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from scd_ray.arrays import Array
from scd_ray.features.ngrams import Grams, hash_ngrams
from scd_ray.features.pairs import similarities
from scd_ray.features.style import Styles, StyleSpace
from scd_ray.features.vocabulary import Vocabulary

_VOCABULARY, _STYLE = "vocabulary.npz", "style.npz"


@dataclass(frozen=True)
class ParagraphFeatures:
    """The features of many paragraphs, a row for each. A document is a list of row numbers."""

    vocabulary: Vocabulary
    grams: Grams
    profiles: Array  # (paragraphs, features): what the all-pairs network reads of a paragraph
    topics: Array  # (paragraphs, dimensions): mean word vectors
    styles: Styles | None  # if the extractor has a style space

    def similarities(self, windows: Array) -> Array:
        """Return (pairs, windows, similarities) for (windows, paragraphs) of row numbers."""
        measures = self.profiles[windows.T[..., None], self.vocabulary.compared]
        return similarities(self.grams, self.vocabulary.weightings, self.topics, measures, windows)


@dataclass(frozen=True)
class FeatureExtractor:
    """Computes the features of paragraphs, with what a model learnt from its corpus."""

    vocabulary: Vocabulary
    style: StyleSpace | None = None

    @classmethod
    def from_files(cls, files: Mapping[str, bytes]) -> "FeatureExtractor":
        """Open the extractor among a saved model's files."""
        style = StyleSpace.from_bytes(files[_STYLE]) if _STYLE in files else None
        return cls(Vocabulary.from_bytes(files[_VOCABULARY]), style)

    def files(self) -> dict[str, bytes]:
        """Return the files in which a model keeps this extractor."""
        style = {_STYLE: self.style.to_bytes()} if self.style else {}
        return {_VOCABULARY: self.vocabulary.to_bytes()} | style

    def extract(self, paragraphs: Sequence[str]) -> ParagraphFeatures:
        """Compute the features of each paragraph, which do not depend on the others."""
        grams = hash_ngrams(paragraphs)
        profiles, topics = self.vocabulary.profiles_and_topics(grams)
        styles = None
        if self.style:
            styles = self.style.describe(paragraphs, grams, profiles, self.vocabulary.idf)
            profiles = styles.profiles
        return ParagraphFeatures(self.vocabulary, grams, profiles, topics, styles)
