"""The description that every saved model carries."""

from dataclasses import dataclass, field
from typing import Any

FORMAT = 2


@dataclass
class Manifest:
    recipe: str
    kind: str  # all-pairs, deibel or nath
    settings: dict[str, Any]
    training_data: dict[str, Any] = field(default_factory=dict)
    scores: dict[str, float] = field(default_factory=dict)  # on the development split
    operating_point: dict[str, Any] = field(default_factory=dict)
    checksums: dict[str, str] = field(default_factory=dict)  # SHA-256 of each other file
    format: int = FORMAT

    def scores_in_words(self) -> str:
        return ", ".join(f"{name} {value:.3f}" for name, value in self.scores.items())
