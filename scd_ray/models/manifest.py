"""The description that every saved model carries."""

from dataclasses import dataclass, field
from typing import Any

FORMAT = 3


@dataclass
class Manifest:
    """Says how a model was made, how well it did, and which files it has."""

    recipe: str
    kind: str  # one of KINDS
    settings: dict[str, Any]
    training_data: dict[str, Any] = field(default_factory=dict)
    scores: dict[str, float] = field(default_factory=dict)  # on the development split
    operating_point: dict[str, Any] = field(default_factory=dict)
    checksums: dict[str, str] = field(default_factory=dict)  # SHA-256 of each other file
    format: int = FORMAT

    @property
    def for_real_documents(self) -> bool:
        """Whether the model is meant for people's own documents, not for a benchmark's."""
        # In format 2, the general recipe and `adapt` made all-pairs models with this setting.
        return self.kind == "general" or bool(self.settings.get("real_documents"))

    def scores_in_words(self) -> str:
        """List the development scores in one line."""
        return ", ".join(f"{name} {value:.3f}" for name, value in self.scores.items())
