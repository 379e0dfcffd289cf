"""A classifier's network, whichever input it hears."""

from typing import Self

from pydantic import field_validator, model_validator

from leitai.config import Settings, validated
from leitai.models.classifier import ClassifierConfig, UtteranceClassifier
from leitai.models.encoders import SpeechEncoder, build_encoder, with_defaults
from leitai.models.waveform import FrontConfig, WaveformEncoder
from leitai.models.whisper import WhisperConfig, WhisperEncoder
from leitai.runtime.frontend import Frontend


class NetworkConfig(ClassifierConfig):
    front: FrontConfig | None = None

    @field_validator("encoder")
    @classmethod
    def _with_defaults(cls, settings: Settings) -> Settings:
        if settings.get("name") != "whisper":
            return with_defaults(settings)
        return validated(WhisperConfig, settings, "the whisper encoder", "model.encoder.").model_dump(mode="json")

    @model_validator(mode="after")
    def _one_front(self) -> Self:
        if self.front and self.whisper:
            raise ValueError("Whisper has a front end of its own: set model.front to null")
        return self

    @property
    def whisper(self) -> WhisperConfig | None:
        return WhisperConfig(**self.encoder) if self.encoder["name"] == "whisper" else None


def build_classifier(
    config: NetworkConfig, frontend: Frontend, classes: int, units: int = 0, whisper: WhisperEncoder | None = None
) -> UtteranceClassifier:
    encoder = SpeechEncoder(whisper, whisper.size, 2) if whisper else build_encoder(frontend.num_bins, config.encoder)
    if config.front:
        encoder = WaveformEncoder(config.front.build(frontend), config.normalize, encoder, encoder.output_size)
    return UtteranceClassifier(config, frontend.num_bins, classes, units, encoder)
