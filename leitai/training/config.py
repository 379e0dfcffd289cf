"""The sections that every experiment's configuration has."""

from pathlib import Path
from typing import ClassVar, Literal

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from leitai.augment.config import AbsolutePath, AugmentConfig
from leitai.config import Section, Settings
from leitai.runtime.frontend import Frontend

CONFIG_FORMAT_VERSION = 1


class OptimizerConfig(Section):
    kind: Literal["adamw", "muon", "sgd"] = "adamw"
    learning_rate: PositiveFloat = 1e-3
    weight_decay: NonNegativeFloat = 0.0
    momentum: float = Field(default=0.9, ge=0, lt=1)
    clip_norm: PositiveFloat | None = 5.0
    schedule: Literal["cosine", "constant", "inverse_sqrt", "halving", "exponential"] = "cosine"
    warmup_share: float = Field(default=0.1, ge=0, lt=1)
    warmup_steps: PositiveInt | None = None
    final_share: float = Field(default=0.01, gt=0, le=1)
    halve_from_epoch: PositiveInt = 5


class AverageConfig(Section):
    count: PositiveInt = 1
    by: Literal["last", "dev_loss"] = "last"


class TrainConfig(Section):
    seed: NonNegativeInt = 0
    epochs: PositiveInt = 10
    batch_seconds: PositiveFloat = 200.0
    batch_items: int | None = Field(default=None, ge=2)
    accumulate: PositiveInt = 1
    precision: Literal["auto", "fp32", "bf16"] = "auto"
    optimizer: OptimizerConfig = OptimizerConfig()
    validate_every: PositiveInt = 1
    average: AverageConfig = AverageConfig()
    init_from: AbsolutePath | None = None


class ExperimentConfig(Section):
    """A task adds its own sections. `pretrain` holds the changes that describe a first phase of training."""

    AFTER_TRAINING: ClassVar[tuple[str, ...]] = ("description",)  # keys that may change under the same checkpoints

    task: str
    description: str = ""
    train: TrainConfig = TrainConfig()
    pretrain: Settings | None = None

    @property
    def outside_corpora(self) -> list[Path]:
        """The noises and rooms that training uses."""
        return []


class FilterbankConfig(ExperimentConfig):
    """Of a task whose network hears stored filterbanks."""

    frontend: Frontend = Frontend()
    augment: AugmentConfig = AugmentConfig()

    @property
    def outside_corpora(self) -> list[Path]:
        return self.augment.outside_corpora
