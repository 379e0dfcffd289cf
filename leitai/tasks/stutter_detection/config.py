from typing import Self

from pydantic import NonNegativeFloat, PositiveInt, model_validator

from leitai.augment.stutter import StutterAugmentConfig
from leitai.config import Section
from leitai.models.event_detector import DetectorConfig
from leitai.models.whisper import WhisperConfig
from leitai.training.config import FilterbankConfig


class LossConfig(Section):
    focus: NonNegativeFloat = 0.0
    contrastive_weight: NonNegativeFloat = 0.0
    most_repeats: PositiveInt = 1


class DetectionConfig(FilterbankConfig):
    augment: StutterAugmentConfig = StutterAugmentConfig()
    model: DetectorConfig = DetectorConfig()
    loss: LossConfig = LossConfig()

    @model_validator(mode="after")
    def _parts_fit(self) -> Self:
        if self.augment.crop_seconds or self.augment.mixup or self.frontend.crop_seconds or self.frontend.vad:
            raise ValueError("labels describe one whole clip, pauses included: turn crops, mixup and frontend.vad off")
        if self.frontend.num_bins < 7:
            raise ValueError("frontend.num_bins must be at least 7")
        return self

    @property
    def whisper(self) -> WhisperConfig | None:
        return self.model.encoder if isinstance(self.model.encoder, WhisperConfig) else None
