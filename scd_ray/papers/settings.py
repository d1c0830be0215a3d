"""The settings of the papers' systems. The defaults are the papers' own, where they give one."""

from dataclasses import dataclass

from scd_ray.errors import UsageError
from scd_ray.training.settings import Settings, one_of, setting


@dataclass(frozen=True)
class PaperSettings(Settings):
    """The settings that both papers' systems have."""

    vectors: str = ""  # the address of pretrained word vectors
    patience: int = 5  # epochs without a gain, after which training stops


@dataclass(frozen=True)
class DeibelSettings(PaperSettings):
    """The settings of Deibel and Löfflad's system. `learning_rate` is the MLP's."""

    epochs: int = 50
    features: bool = True
    embeddings: bool = True
    units: int = 128
    lstm_learning_rate: float = 0.001
    width1: int = 480
    width2: int = 480
    width3: int = 288

    def __post_init__(self) -> None:
        super().__post_init__()
        if not (self.features or self.embeddings):
            raise UsageError("features and embeddings cannot both be false")


@dataclass(frozen=True)
class NathSettings(PaperSettings):
    """The settings of Nath's system."""

    cell: str = setting("lstm", one_of("lstm", "gru"))
    units: int = 50
    distance: str = setting("cosine", one_of("cosine", "manhattan", "matusita"))
    longest: int = 300  # words of a paragraph that are read
    train_embeddings: bool = False
