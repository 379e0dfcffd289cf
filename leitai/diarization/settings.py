"""What can be changed about diarization without training anything."""

import re
from typing import Literal, NamedTuple, get_args

from pydantic import Field, NonNegativeFloat, PositiveFloat

from leitai.clustering.vb_hmm import VbSettings
from leitai.config import Section
from leitai.errors import UserError

FRAMES_PER_SECOND = 100

Method = Literal["short_phrase", "vbx", "ahc", "spectral", "fusion"]
METHODS: tuple[Method, ...] = get_args(Method)


def frames_in(seconds: float) -> int:
    return round(seconds * FRAMES_PER_SECOND)


class Settings(Section):
    """Windows and VBx default to the RAMC baseline's values. docs/diarization.md explains each."""

    speech_threshold: float = Field(default=0.5, gt=0, lt=1)
    shortest_pause: NonNegativeFloat = 0.2
    padding: NonNegativeFloat = 0.0
    window: float = Field(default=1.44, ge=0.1, le=20)
    window_step: float = Field(default=0.24, ge=0.01)

    threshold_bias: float = -0.015
    acoustic_scale: PositiveFloat = 0.3
    speaker_regularization: PositiveFloat = 17.0
    loop_probability: float = Field(default=0.99, ge=0, lt=1)
    neighbour_share: float = Field(default=0.2, gt=0, le=1)

    step: float = Field(default=0.04, ge=0.01)
    shortest_scale: float = Field(default=0.16, ge=0.02, le=2)
    scales: int = Field(default=3, ge=1, le=4)
    long_scale_weight: NonNegativeFloat = 1.0
    adaptation: float = Field(default=0.25, ge=0, lt=1)
    switch_penalty: NonNegativeFloat = 0.25
    edge_weight: NonNegativeFloat = 0.25

    shortest_turn: NonNegativeFloat = 0.0
    bridged_pause: NonNegativeFloat = 0.0

    @property
    def vb(self) -> VbSettings:
        return VbSettings(self.acoustic_scale, self.speaker_regularization, self.loop_probability)


# A change in one of these means embedding everything again.
COSTLY = ("shortest_pause", "window", "speech_threshold", "padding", "window_step", "shortest_scale", "scales", "step")
_COMMON = ("shortest_turn", "bridged_pause", *COSTLY[:5])
_VBX = ("speaker_regularization", "acoustic_scale", "loop_probability", "threshold_bias")
_SECOND_PASS = ("switch_penalty", "edge_weight", "adaptation", "long_scale_weight")
# What each method reads, in the order of tuning. The second pass starts from what suits VBx.
SETTINGS_OF: dict[str, tuple[str, ...]] = {
    "vbx": (*_VBX, *_COMMON),
    "short_phrase": (*_SECOND_PASS, *_VBX, *_COMMON, *COSTLY[5:]),
    "ahc": ("threshold_bias", *_COMMON),
    "spectral": ("neighbour_share", *_COMMON),
}


class SpeakerCount(NamedTuple):
    fewest: int = 1
    most: int | None = None

    @classmethod
    def parse(cls, text: str | int) -> "SpeakerCount":
        """`free`, `2`, `2-5` or `2-`."""
        typed = str(text).strip().lower()
        if typed == "free":
            return cls()
        match = re.fullmatch(r"([1-9]\d*) *(-)? *((?<=[- ])\d+)?", typed)
        if not match or (match[3] and (not match[2] or int(match[3]) < int(match[1]))):
            raise UserError(
                f"the number of speakers is '{text}'. Write a count such as 2, a range such as 2-5, or free."
            )
        return cls(int(match[1]), int(match[3]) if match[3] else None if match[2] else int(match[1]))
