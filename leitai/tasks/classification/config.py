from typing import Self

from pydantic import Field, NonNegativeFloat, model_validator

from leitai.config import Section
from leitai.models.classifier import ClassifierConfig
from leitai.training.config import FilterbankConfig


class LossConfig(Section):
    class_weight: NonNegativeFloat = 1.0
    phone_weight: NonNegativeFloat = 0.0
    label_smoothing: float = Field(default=0.0, ge=0, lt=1)
    margin_warmup_share: float = Field(default=0.3, ge=0, le=1)
    speaker_prior: NonNegativeFloat = 0.0


class ClassificationConfig(FilterbankConfig):
    model: ClassifierConfig
    loss: LossConfig = LossConfig()

    @model_validator(mode="after")
    def _parts_fit(self) -> Self:
        if not (self.loss.class_weight or self.loss.phone_weight):
            raise ValueError("loss.class_weight and loss.phone_weight are both 0, so nothing would be learnt")
        if self.loss.phone_weight and (self.augment.crop_seconds or self.frontend.crop_seconds or self.augment.mixup):
            raise ValueError("phones describe one whole utterance: with loss.phone_weight, turn crops and mixup off")
        return self
