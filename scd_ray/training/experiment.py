"""What `train` and `tune` need of every kind of model."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Any, TypeVar

import numpy as np

from scd_ray.errors import UsageError
from scd_ray.models.finding import Finding
from scd_ray.models.manifest import Manifest
from scd_ray.pan.measures import Answer, f1_by_task
from scd_ray.progress import Progress
from scd_ray.training.recipe import Recipe
from scd_ray.training.settings import Settings

Item = TypeVar("Item")
FEWEST_PROBLEMS = 10


class Training(ABC):
    """One model being fitted."""

    @abstractmethod
    def epochs(self) -> Iterator[float]:
        """Train, yielding after each epoch the development score, where higher is better."""

    @abstractmethod
    def finish(self) -> tuple[Manifest, dict[str, bytes]]:
        """The model as it is saved."""


class Experiment(ABC):
    """Training data with its features, computed once however many models are fitted on it."""

    training_data: dict[str, Any]

    @abstractmethod
    def start(self, recipe: Recipe) -> Training: ...

    def pretrain(self, recipe: Recipe, progress: Progress) -> None:  # noqa: B027
        """Do now, in view, any long work that `start` would do in silence."""

    def manifest(self, recipe: Recipe) -> Manifest:
        return Manifest(recipe.name, recipe.kind, asdict(recipe.settings), dict(self.training_data))


def split(
    items: Sequence[Item], settings: Settings, fewest: int = 1
) -> tuple[list[Item], list[Item]]:
    """Into a part to train on and a development part."""
    order = np.random.default_rng(settings.seed).permutation(len(items))
    size = min(max(fewest, round(settings.development_share * len(items))), len(items) - 1)
    return [items[n] for n in sorted(order[size:])], [items[n] for n in sorted(order[:size])]


def require_problems(count: int) -> None:
    if count < FEWEST_PROBLEMS:
        raise UsageError(
            f"found {count} usable problems, and training needs at least {FEWEST_PROBLEMS}: "
            "each is a problem-N.txt with its truth-problem-N.json"
        )


def scores_of(truths: Sequence[Answer], findings: Sequence[Finding]) -> dict[str, float]:
    solutions = [
        {"multi-author": f.multi_author, "changes": f.changes, "paragraph-authors": f.authors}
        for f in findings
    ]
    return {f"{task} F1": round(f1, 4) for task, f1 in f1_by_task(truths, solutions).items()}


def mean_score(scores: dict[str, float]) -> float:
    return sum(scores.values()) / len(scores)
