"""The sections that every experiment's configuration has."""

from dataclasses import asdict
from pathlib import Path
from typing import ClassVar, Literal, Self

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from leitai.augment.config import AbsolutePath, AdversarialConfig, AugmentConfig
from leitai.config import Section, Settings
from leitai.models.whisper import WhisperConfig
from leitai.runtime.frontend import Frontend
from leitai.whisper import RATE

CONFIG_FORMAT_VERSION = 1


class OptimizerConfig(Section):
    kind: Literal["adamw", "muon", "scaled_adam", "sgd"] = "adamw"
    learning_rate: PositiveFloat = 1e-3
    weight_decay: NonNegativeFloat = 0.0
    momentum: float = Field(default=0.9, ge=0, lt=1)
    clip_norm: PositiveFloat | None = 5.0
    schedule: Literal["cosine", "constant", "inverse_sqrt", "halving", "exponential", "eden"] = "cosine"
    warmup_share: float = Field(default=0.1, ge=0, lt=1)
    warmup_steps: PositiveInt | None = None
    final_share: float = Field(default=0.01, gt=0, le=1)
    halve_from_epoch: PositiveInt = 5
    eden_steps: PositiveFloat = 7500
    eden_epochs: PositiveFloat = 3.5
    pretrained_share: PositiveFloat = 0.03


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


class ComputeConfig(Section):
    """How a step is computed, and not what it is."""

    pass_seconds: PositiveFloat | None = None
    cpu_processes: PositiveInt = 1
    features_on: Literal["auto", "device", "workers"] = "auto"
    compile: bool = False


class ExperimentConfig(Section):
    """A task adds its own sections. `pretrain` holds the changes that describe a first phase of training."""

    AFTER_TRAINING: ClassVar[tuple[str, ...]] = ("description", "compute")  # may change under the same checkpoints

    task: str
    description: str = ""
    train: TrainConfig = TrainConfig()
    compute: ComputeConfig = ComputeConfig()
    pretrain: Settings | None = None

    @property
    def outside_corpora(self) -> list[Path]:
        """The noises and rooms that training uses."""
        return []

    @property
    def pretrained_models(self) -> list[str]:
        """Those that are part of the network."""
        return []

    @property
    def adversarial_steps(self) -> AdversarialConfig:
        return AdversarialConfig()

    @property
    def trains_on_samples(self) -> bool:
        return False


class FilterbankConfig(ExperimentConfig):
    """Of a task whose network hears stored features: as a rule, filterbanks."""

    frontend: Frontend = Frontend()
    augment: AugmentConfig = AugmentConfig()

    @model_validator(mode="after")
    def _hearing_fits(self) -> Self:
        if self.hears_waveforms and (keys := self.augment.on_spectrograms):
            raise ValueError(
                f"this network hears no filterbanks, so augment's {', '.join(keys)} cannot act. Turn them off, or "
                "start from a YAML file of such a system."
            )
        if self.whisper and (self.frontend.sample_rate, self.frontend.frame_shift_ms) != (RATE, 10):
            raise ValueError(f"Whisper needs frontend.sample_rate {RATE} and frame_shift_ms 10")
        return self

    @property
    def whisper(self) -> WhisperConfig | None:
        return None

    @property
    def hears_waveforms(self) -> bool:
        return self.whisper is not None

    @property
    def trains_on_samples(self) -> bool:
        """Whisper's stored frames do not serve where augmentation changes the waveform."""
        return self.augment.needs_waveforms if self.whisper else self.hears_waveforms

    @property
    def feature_settings(self) -> Settings:
        """All that stage 2's features depend on, but for whether the waveforms are kept."""
        frozen = (
            {"whisper": self.whisper.model_dump(include={"source", "layers", "tuned_layers"})} if self.whisper else {}
        )
        return {"frontend": asdict(self.frontend), **frozen}

    @property
    def pretrained_models(self) -> list[str]:
        return [f"Whisper {Path(self.whisper.source).name}"] if self.whisper else []

    @property
    def outside_corpora(self) -> list[Path]:
        return self.augment.outside_corpora

    @property
    def adversarial_steps(self) -> AdversarialConfig:
        return self.augment.adversarial
