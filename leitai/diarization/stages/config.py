"""A diarization system's YAML: the speaker network's keys, and a section for each other part."""

from pathlib import Path
from typing import Literal, Self

from pydantic import Field, PositiveFloat, PositiveInt, field_validator, model_validator

from leitai import config
from leitai.augment.config import AugmentConfig
from leitai.config import Section, SectionType, read_yaml, validated
from leitai.diarization.settings import FRAMES_PER_SECOND, Method, Settings
from leitai.errors import check_format
from leitai.tasks.speaker.config import SpeakerConfig
from leitai.tasks.speech_activity.config import DetectorConfig
from leitai.training.config import CONFIG_FORMAT_VERSION


class BackendConfig(Section):
    size: int = Field(default=128, ge=2)
    window_seconds: float = Field(default=1.44, ge=0.1)
    most_speakers: int = Field(default=4000, ge=2)
    seconds_per_speaker: PositiveFloat = 60.0
    copies: PositiveInt = 1
    augment: AugmentConfig | None = None  # by default, the speaker network's


class DiarizerConfig(Section):
    methods: tuple[Method, ...] = Field(default=("short_phrase", "vbx"), min_length=1)
    tune_on: Literal["cder_strict", "cder", "der"] = "cder_strict"
    rounds: PositiveInt = 2
    most_hours: PositiveFloat = 4.0
    settings: dict[str, tuple[float, ...]] = Field(default_factory=dict)  # the values to try, starting from the first

    @field_validator("settings", mode="before")
    @classmethod
    def _as_lists(cls, settings: object) -> object:
        if not isinstance(settings, dict):
            return settings
        return {name: values if isinstance(values, list | tuple) else [values] for name, values in settings.items()}

    @model_validator(mode="after")
    def _settings_are_known(self) -> Self:
        for name, values in self.settings.items():
            for value in values or [None]:
                validated(Settings, {name: value}, "the diarizer", prefix="diarizer.settings.")
        if "fusion" in self.methods and len(set(self.methods)) < 3:
            raise ValueError("fusion needs two other methods to vote")
        return self


class SystemConfig(SpeakerConfig):
    task: Literal["speaker"] = "speaker"
    detector: DetectorConfig
    backend: BackendConfig = BackendConfig()
    diarizer: DiarizerConfig = DiarizerConfig()

    @model_validator(mode="after")
    def _frames_agree(self) -> Self:
        if {self.frontend.frames_per_second, self.detector.frontend.frames_per_second} != {FRAMES_PER_SECOND}:
            raise ValueError("diarization works on frames of 10 ms, so leave frame_shift_ms as it is")
        return self

    def speaker_network(self) -> config.Settings:
        return self.model_dump(mode="json", include=set(SpeakerConfig.model_fields))


def checked(schema: type[SectionType], settings: config.Settings, source: object) -> SectionType:
    settings = dict(settings)
    check_format(settings.pop("format_version", CONFIG_FORMAT_VERSION), CONFIG_FORMAT_VERSION, source)
    return validated(schema, settings, source)


def read_section(schema: type[SectionType], path: Path) -> SectionType:
    return checked(schema, read_yaml(path), path)
