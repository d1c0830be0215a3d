"""The interface that `train` and `tune` need of every kind of model."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Any, TypeVar

import numpy as np

from scd_ray.models.finding import Finding
from scd_ray.models.manifest import Manifest
from scd_ray.pan.measures import Answer, f1_by_task
from scd_ray.pan.problems import Problem
from scd_ray.progress import Progress, silent
from scd_ray.training.data import ProblemSet
from scd_ray.training.recipe import Recipe
from scd_ray.training.settings import Settings

Item = TypeVar("Item")


class Training(ABC):
    """One model that is being fitted."""

    @abstractmethod
    def epochs(self) -> Iterator[float]:
        """Train, and after each epoch yield the development score, where higher is better."""

    @abstractmethod
    def finish(self) -> tuple[Manifest, dict[str, bytes]]:
        """Return the model's manifest and files, ready to be saved."""


class Experiment(ABC):
    """Training data with its features, computed once however many models are fitted on it."""

    def __init__(self, data: ProblemSet, settings: Any) -> None:
        self.training_data: dict[str, Any] = {}  # what the manifest says of it

    @classmethod
    def for_levels(
        cls, levels: dict[str, ProblemSet], others: list[Problem], settings: Any, progress: Progress
    ) -> dict[str, "Experiment"]:
        """Prepare an experiment for each level. Only a kind that pretrains uses the `others`."""
        return {level: cls(data, settings) for level, data in levels.items()}

    @abstractmethod
    def start(self, recipe: Recipe, progress: Progress = silent) -> Training:
        """Begin to fit a model with the recipe's settings."""

    def manifest(self, recipe: Recipe) -> Manifest:
        """Begin the manifest of a model that is fitted on this data."""
        return Manifest(recipe.name, recipe.kind, asdict(recipe.settings), dict(self.training_data))


def split(
    items: Sequence[Item], settings: Settings, fewest: int = 1
) -> tuple[list[Item], list[Item]]:
    """Split items at random into a training part and a development part of at least `fewest`."""
    order = np.random.default_rng(settings.seed).permutation(len(items))
    size = min(max(fewest, round(settings.development_share * len(items))), len(items) - 1)
    return [items[n] for n in sorted(order[size:])], [items[n] for n in sorted(order[:size])]


def scores_of(truths: Sequence[Answer], findings: Sequence[Finding]) -> dict[str, float]:
    """Compute the macro F1 of each task, named as a manifest has it."""
    solutions = [
        {"multi-author": f.multi_author, "changes": f.changes, "paragraph-authors": f.authors}
        for f in findings
    ]
    return {f"{task} F1": round(f1, 4) for task, f1 in f1_by_task(truths, solutions).items()}


def mean_score(scores: dict[str, float]) -> float:
    """Reduce a manifest's scores to the one figure by which models are ranked."""
    return sum(scores.values()) / len(scores)
