"""The kinds of model, and where the code of each is. A new kind is added here and nowhere else.

The code is named, not imported, since some of it takes seconds to import TensorFlow.
"""

import pkgutil
from typing import Any, NamedTuple


class Kind(NamedTuple):
    """The three classes that make up a kind of model, each named as in `load_class`."""

    model: str  # a `Model`, which scores
    settings: str  # the `Settings` that its recipes may set
    experiment: str  # an `Experiment`, which trains it
    slowdown: int = 1  # its time for a document, over that of the shipped models


KINDS = {
    "general": Kind(
        "models.general.model:GeneralModel",
        "training.settings:GeneralSettings",
        "training.general.experiment:GeneralExperiment",
    ),
    "all-pairs": Kind(
        "models.allpairs.model:AllPairsModel",
        "training.settings:BenchmarkSettings",
        "training.allpairs.benchmark:BenchmarkExperiment",
    ),
    "deibel": Kind(
        "papers.deibel.model:DeibelModel",
        "papers.settings:DeibelSettings",
        "papers.deibel.training:DeibelExperiment",
        slowdown=8,
    ),
    "nath": Kind(
        "papers.nath.model:NathModel",
        "papers.settings:NathSettings",
        "papers.nath.training:NathExperiment",
        slowdown=8,
    ),
}


def load_class(name: str) -> Any:
    """Import a class that is named as `module:Class`, within this package."""
    return pkgutil.resolve_name(f"scd_ray.{name}")
