"""Simulated stutter as augmentation, for recognition and for detection."""

from typing import Annotated

import numpy as np
from numpy.random import Generator
from pydantic import Field, PositiveFloat

from leitai.augment.config import AugmentConfig, Probability
from leitai.config import Section
from leitai.stutter.events import Event
from leitai.stutter.simulator import KIND_COUNTS, RATES, Stutterer, plan
from leitai.stutter.syllables import find_syllables


class StutterConfig(Section):
    probability: Probability = 0.0
    rates: tuple[Annotated[float, Field(gt=0, le=100)], ...] = Field(default=tuple(RATES.values()), min_length=1)
    shares: tuple[PositiveFloat, ...] = Field(default=KIND_COUNTS, min_length=5, max_length=5)


class StutterAugmentConfig(AugmentConfig):
    stutter: StutterConfig = StutterConfig()

    @property
    def needs_waveforms(self) -> bool:
        return self.changes_waveforms or bool(self.stutter.probability)


def add_stutter(
    samples: np.ndarray, rate: int, config: StutterConfig, rng: Generator
) -> tuple[np.ndarray, list[Event]]:
    syllables = find_syllables(samples, rate)
    edits = plan(syllables, rate, config.rates[rng.integers(len(config.rates))], config.shares, rng)
    return Stutterer(samples, rate, syllables, rng)(edits)
