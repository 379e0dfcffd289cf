from typing import Self

from pydantic import Field, NonNegativeFloat, model_validator

from leitai.augment.config import AugmentConfig
from leitai.config import Section
from leitai.models.classifier import FrameModelConfig
from leitai.training.config import FilterbankConfig

MOVING_TIME = ("speeds", "crop_seconds", "longest_seconds", "time_stretch", "tempo_jitter", "mixup")


class DetectorLossConfig(Section):
    edge_weight: NonNegativeFloat = 1.0
    speechless_share: float = Field(default=0.0, ge=0, lt=1)


class DetectorConfig(FilterbankConfig):
    task: str = "speech_activity"
    model: FrameModelConfig
    loss: DetectorLossConfig = DetectorLossConfig()

    @model_validator(mode="after")
    def _frames_keep_their_times(self) -> Self:
        moved = [f"augment.{key}" for key in MOVING_TIME if getattr(self.augment, key) != getattr(AugmentConfig(), key)]
        moved += [f"frontend.{key}" for key in ("vad", "crop_seconds") if getattr(self.frontend, key)]
        if moved:
            raise ValueError(f"{moved[0]} would move frames away from their labels, so leave it out")
        return self
