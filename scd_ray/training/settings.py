"""The settings that a recipe can change, with their defaults. docs/training.md explains each."""

from collections.abc import Callable
from dataclasses import dataclass, field, fields
from typing import Any, NamedTuple

from scd_ray.errors import UsageError


class Rule(NamedTuple):
    """The values that a setting may take."""

    wording: str
    allows: Callable[[Any], bool]


def setting(default: Any, rule: Rule) -> Any:
    """Declare a setting with a rule of its own. A number that has none must be above 0."""
    return field(default=default, metadata={"rule": rule})


def one_of(*names: str) -> Rule:
    """Allow only these names."""
    return Rule(f"{', '.join(names[:-1])} or {names[-1]}", lambda value: value in names)


def _from(lowest: float, highest: float) -> Rule:
    return Rule(f"from {lowest} to {highest}", lambda value: lowest <= value <= highest)


_POSITIVE = Rule("above 0", lambda value: isinstance(value, bool | str) or value > 0)
_NOT_NEGATIVE = Rule("0 or more", lambda value: 0 <= value < 2**32)
_SHARE = _from(0, 1)
_PART = Rule("between 0 and 1", lambda value: 0 < value < 1)
_WINDOW = _from(8, 63)  # the paragraphs that hold a gram are the bits of one integer


@dataclass(frozen=True)
class Settings:
    """The settings of every kind of model."""

    seed: int = setting(0, _NOT_NEGATIVE)
    development_share: float = setting(0.1, _PART)
    epochs: int = 12
    batch_size: int = 64
    learning_rate: float = 0.001

    def __post_init__(self) -> None:
        for declared in fields(self):
            rule, value = declared.metadata.get("rule", _POSITIVE), getattr(self, declared.name)
            if not rule.allows(value):
                raise UsageError(f"{declared.name} must be {rule.wording}, not {value!r}")


@dataclass(frozen=True)
class AllPairsSettings(Settings):
    """The settings of the all-pairs network, whatever it is trained for."""

    learning_rate: float = 0.003
    weight_decay: float = setting(0.5, _NOT_NEGATIVE)
    dropout: float = setting(0.25, _from(0, 0.9))
    width: int = 48
    blocks: int = 3
    projection: int = 64
    reads_topic: bool = True
    window: int = setting(24, _WINDOW)
    muon: bool = False
    two_texts: float = setting(0.4, _SHARE)


@dataclass(frozen=True)
class BenchmarkSettings(AllPairsSettings):
    """The settings for a benchmark, whose problems are given."""

    pretraining_epochs: int = setting(0, _NOT_NEGATIVE)
    remix: float = setting(0.7, _SHARE)
    shuffle: float = setting(0.3, _SHARE)
    recomposed: float = setting(0.0, _SHARE)


@dataclass(frozen=True)
class GeneralSettings(AllPairsSettings):
    """The settings for real documents, whose problems are composed from texts of known authors."""

    window: int = setting(14, _WINDOW)
    style_epochs: int = 12
    problems_per_epoch: int = 10_000
    pan_share: float = setting(0.3, _SHARE)
    one_subject: float = setting(0.12, _SHARE)
    made_up_habits: float = setting(0.25, _SHARE)
    strangers: float = setting(0.25, _SHARE)
    false_alarm_rate: float = setting(0.05, _from(0.005, 0.5))
    multi_author_share: float = setting(0.25, _PART)
