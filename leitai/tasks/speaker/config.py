from typing import Literal, Self

from pydantic import Field, PositiveFloat, model_validator

from leitai.config import Section
from leitai.models.classifier import ClassifierConfig
from leitai.training.config import FilterbankConfig


class SpeakerLossConfig(Section):
    margin_kind: Literal["angular", "additive"] = "angular"
    margin_start_share: float = Field(default=0.0, ge=0, le=1)
    margin_warmup_share: float = Field(default=0.3, ge=0, le=1)
    label_smoothing: float = Field(default=0.0, ge=0, lt=1)
    short_seconds: tuple[PositiveFloat, ...] = ()


class SpeakerConfig(FilterbankConfig):
    model: ClassifierConfig
    companions: tuple[ClassifierConfig, ...] = ()
    loss: SpeakerLossConfig = SpeakerLossConfig()

    @property
    def members(self) -> tuple[ClassifierConfig, ...]:
        return self.model, *self.companions

    @model_validator(mode="after")
    def _parts_fit(self) -> Self:
        if not self.augment.crop_seconds:
            raise ValueError("a speaker network trains on crops, so set augment.crop_seconds")
        if any(seconds >= self.augment.crop_seconds for seconds in self.loss.short_seconds):
            raise ValueError("loss.short_seconds are parts of a crop, so keep them below augment.crop_seconds")
        if self.augment.mixup or self.frontend.vad or self.frontend.crop_seconds:
            raise ValueError("augment.mixup, frontend.vad and frontend.crop_seconds are for classifiers only")
        if self.model.normalize != "level" and any(c.normalize != self.model.normalize for c in self.companions):
            raise ValueError("companions can have another `normalize` only where model.normalize is level")
        return self
