"""What a recipe can set, for each kind of model. docs/training.md explains each."""

from collections.abc import Callable
from dataclasses import asdict, dataclass
from typing import Any

from scd_ray.errors import UsageError

_Rule = tuple[str, Callable[[Any], bool]]
_POSITIVE: _Rule = ("above 0", lambda value: isinstance(value, bool | str) or value > 0)
_SHARE: _Rule = ("from 0 to 1", lambda value: 0 <= value <= 1)
_PART: _Rule = ("between 0 and 1", lambda value: 0 < value < 1)
_RULES: dict[str, _Rule] = {
    **dict.fromkeys(
        [
            "remix",
            "shuffle",
            "recomposed",
            "two_texts",
            "strangers",
            "pan_share",
            "one_subject",
            "made_up_habits",
        ],
        _SHARE,
    ),
    **dict.fromkeys(["development_share", "multi_author_share"], _PART),
    **dict.fromkeys(
        ["seed", "weight_decay", "pretraining_epochs"],
        ("0 or more", lambda value: 0 <= value < 2**32),
    ),
    "dropout": ("from 0 to 0.9", lambda value: 0 <= value <= 0.9),
    "false_alarm_rate": ("from 0.005 to 0.5", lambda value: 0.005 <= value <= 0.5),
    # A gram's paragraphs within a window are the bits of one integer.
    "window": ("from 8 to 63", lambda value: 8 <= value <= 63),
    "cell": ("lstm or gru", lambda value: value in ("lstm", "gru")),
    "distance": (
        "cosine, manhattan or matusita",
        lambda value: value in ("cosine", "manhattan", "matusita"),
    ),
}


@dataclass(frozen=True)
class Settings:
    seed: int = 0
    development_share: float = 0.1
    epochs: int = 12
    batch_size: int = 64
    learning_rate: float = 0.001

    def __post_init__(self) -> None:
        for name, value in asdict(self).items():
            wanted, holds = _RULES.get(name, _POSITIVE)
            if not holds(value):
                raise UsageError(f"{name} must be {wanted}, not {value!r}")


@dataclass(frozen=True)
class AllPairsSettings(Settings):
    """What every trainer of the all-pairs network reads."""

    learning_rate: float = 0.003
    weight_decay: float = 0.5
    dropout: float = 0.25
    width: int = 48
    blocks: int = 3
    projection: int = 64
    reads_topic: bool = True
    window: int = 24
    muon: bool = False
    two_texts: float = 0.4


@dataclass(frozen=True)
class BenchmarkSettings(AllPairsSettings):
    """For a benchmark, whose problems are given."""

    tells: bool = False
    pretraining_epochs: int = 0
    remix: float = 0.7
    shuffle: float = 0.3
    recomposed: float = 0.0


@dataclass(frozen=True)
class GeneralSettings(AllPairsSettings):
    """For real documents, whose problems are composed from texts of known authors."""

    window: int = 14
    style_epochs: int = 12
    problems_per_epoch: int = 10_000
    pan_share: float = 0.3
    one_subject: float = 0.12
    made_up_habits: float = 0.25
    strangers: float = 0.25
    false_alarm_rate: float = 0.05
    multi_author_share: float = 0.25


@dataclass(frozen=True)
class PaperSettings(Settings):
    vectors: str = ""
    patience: int = 5


@dataclass(frozen=True)
class DeibelSettings(PaperSettings):
    epochs: int = 50
    features: bool = True
    embeddings: bool = True
    units: int = 128
    width1: int = 480
    width2: int = 480
    width3: int = 288

    def __post_init__(self) -> None:
        super().__post_init__()
        if not (self.features or self.embeddings):
            raise UsageError("features and embeddings cannot both be false")


@dataclass(frozen=True)
class NathSettings(PaperSettings):
    cell: str = "lstm"
    units: int = 50
    distance: str = "cosine"
    longest: int = 300
    train_embeddings: bool = False


KINDS: dict[str, type[Settings]] = {
    "general": GeneralSettings,
    "all-pairs": BenchmarkSettings,
    "deibel": DeibelSettings,
    "nath": NathSettings,
}
