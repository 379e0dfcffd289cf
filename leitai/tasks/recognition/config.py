from typing import Literal, Self

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveInt, model_validator

from leitai.augment.config import Probability
from leitai.augment.stutter import StutterAugmentConfig
from leitai.config import Section
from leitai.models.u2pp import U2ppConfig
from leitai.recognition.settings import SearchConfig
from leitai.training.config import FilterbankConfig


class TextConfig(Section):
    pieces: NonNegativeInt = 500
    most_characters: PositiveInt | None = None


class LossConfig(Section):
    ctc_weight: float = Field(default=0.3, gt=0, lt=1)
    reverse_weight: float = Field(default=0.3, gt=0, lt=1)
    label_smoothing: float = Field(default=0.1, ge=0, le=0.5)
    chunked_share: Probability = 0.5
    guided_share: Probability = 0.0
    stutter_weight: NonNegativeFloat = 0.0
    severity_repeats: dict[str, PositiveInt] | None = None
    ctc_backend: Literal["torch", "k2"] = "torch"


class RecognitionConfig(FilterbankConfig):
    AFTER_TRAINING = (*FilterbankConfig.AFTER_TRAINING, "search")

    augment: StutterAugmentConfig = StutterAugmentConfig()
    model: U2ppConfig = U2ppConfig()
    text: TextConfig = TextConfig()
    loss: LossConfig = LossConfig()
    search: SearchConfig = SearchConfig()

    @model_validator(mode="after")
    def _parts_fit(self) -> Self:
        if self.augment.crop_seconds or self.augment.mixup or self.frontend.crop_seconds or self.frontend.vad:
            raise ValueError("a transcript describes one whole utterance: turn crops, mixup and frontend.vad off")
        if self.frontend.num_bins < 7:
            raise ValueError("frontend.num_bins must be at least 7")
        return self

    @property
    def streams(self) -> bool:
        return self.model.encoder.causal and self.loss.chunked_share > 0
