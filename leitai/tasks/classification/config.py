import math
from typing import Self

from pydantic import Field, NonNegativeFloat, model_validator

from leitai.augment.between_class import BetweenClassAugmentConfig
from leitai.config import Section
from leitai.models.waveform import EnvNetConfig
from leitai.models.whisper import WhisperConfig
from leitai.tasks.classification.network import NetworkConfig
from leitai.training.config import FilterbankConfig


class LossConfig(Section):
    class_weight: NonNegativeFloat = 1.0
    phone_weight: NonNegativeFloat = 0.0
    label_smoothing: float = Field(default=0.0, ge=0, lt=1)
    margin_warmup_share: float = Field(default=0.3, ge=0, le=1)
    speaker_prior: NonNegativeFloat = 0.0


class ClassificationConfig(FilterbankConfig):
    augment: BetweenClassAugmentConfig = BetweenClassAugmentConfig()
    model: NetworkConfig
    loss: LossConfig = LossConfig()

    @model_validator(mode="after")
    def _parts_fit(self) -> Self:
        if not (self.loss.class_weight or self.loss.phone_weight):
            raise ValueError("loss.class_weight and loss.phone_weight are both 0, so nothing would be learnt")
        mixes = bool(self.augment.mixup) + bool(self.augment.between_class)
        if self.loss.phone_weight and (self.augment.crop_seconds or self.frontend.crop_seconds or mixes):
            raise ValueError(
                "phones describe one whole utterance: with loss.phone_weight, turn crops, mixup and between_class off"
            )
        if mixes > 1:
            raise ValueError("augment.mixup and augment.between_class both mix two items: set one to 0")
        if isinstance(self.model.front, EnvNetConfig) and self.frontend.frame_shift % math.prod(
            self.model.front.strides
        ):
            raise ValueError(
                f"the product of model.front.strides must divide a frame's {self.frontend.frame_shift} samples"
            )
        return self

    @property
    def whisper(self) -> WhisperConfig | None:
        return self.model.whisper

    @property
    def hears_waveforms(self) -> bool:
        return bool(self.whisper or self.model.front)
