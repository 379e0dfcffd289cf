"""Degraded speech and its target, from clean speech and a seeded generator."""

from typing import Annotated, Literal, NamedTuple, Self

import numpy as np
import scipy
from numpy.random import Generator
from pydantic import Field, NonNegativeFloat, PositiveInt, model_validator

from leitai.augment.config import AbsolutePath, Probability, Range
from leitai.augment.sounds import read_sound, sounds_of_split
from leitai.augment.waveform import coloured_noise, looped, room_response
from leitai.config import Section
from leitai.restoration.codecs import Coding, coded
from leitai.restoration.degradations import BAND_LIMITERS, band_limited, reverberate, with_noise
from leitai.restoration.enhancers import badly_enhanced
from leitai.runtime.framing import SAMPLE_RATE
from leitai.runtime.frontend import fitted, resample

FAMILIES = ("chain", "coded", "processed", "untouched")
UNTOUCHED = "untouched"
GENERATED_RT60 = (0.1, 0.9)
PROCESSED_SNR_DB = (0.0, 20.0)
# With `variety`: how often a noise is generated or has a second beside it, and how often a room is generated.
GENERATED_NOISE_SHARE, SECOND_NOISE_SHARE, GENERATED_ROOM_SHARE = 0.1, 0.3, 0.25
NOISE_OCTAVES = 0.6
Kilobits = Annotated[int, Field(ge=8, le=128)]


class Shares(Section):
    chain: NonNegativeFloat = 0.8
    coded: NonNegativeFloat = 0.1
    processed: NonNegativeFloat = 0.1
    untouched: NonNegativeFloat = 0.0

    @model_validator(mode="after")
    def _not_all_zero(self) -> Self:
        if not any(self.model_dump().values()):
            raise ValueError("one share must be above 0")
        return self

    @property
    def probabilities(self) -> np.ndarray:
        weights = np.array([getattr(self, family) for family in FAMILIES])
        return np.asarray(weights / weights.sum())


class SimulatorConfig(Section):
    """The chain's defaults are the challenge's."""

    shares: Shares = Shares()
    reverb: Probability = 0.5
    clipping: Probability = 0.25
    clipping_level: Range = (0.06, 0.9)
    band_limit: Probability = 0.5
    band_rates: tuple[PositiveInt, ...] = Field(default=(4000, 8000, 16000, 24000, 32000), min_length=1)
    noise: Probability = 0.9
    snr_db: Range = (-5.0, 20.0)
    codecs: dict[Literal["mp3", "opus", "aac"], Annotated[tuple[Kilobits, ...], Field(min_length=1)]] = Field(
        default={"mp3": (8, 16, 24, 32, 48, 64, 96, 128), "opus": (8, 12, 16), "aac": (8, 12, 16)}, min_length=1
    )
    variety: bool = False
    noise_corpus: AbsolutePath | None = None
    rir_corpus: AbsolutePath | None = None


class Pair(NamedTuple):
    degraded: np.ndarray
    target: np.ndarray
    kinds: tuple[str, ...]
    lost_level: float = 1.0  # how much louder the speech was in its room than the target is


class Simulator:
    """At 44.1 kHz. Without a corpus of their own, noises and rooms are generated."""

    def __init__(self, config: SimulatorConfig, split: str = "train") -> None:
        self.config = config
        self.noises, self.rooms = (
            sounds_of_split(corpus, split) for corpus in (config.noise_corpus, config.rir_corpus)
        )

    def __call__(self, speech: np.ndarray, rng: Generator, family: str | None = None) -> Pair:
        family = family or str(rng.choice(FAMILIES, p=self.config.shares.probabilities))
        if family == "chain":
            pair = self._chain(speech, rng)
        elif family == "coded":
            codec = sorted(self.config.codecs)[rng.integers(len(self.config.codecs))]
            coding = Coding(codec, int(rng.choice(self.config.codecs[codec])))
            pair = Pair(coded(speech, SAMPLE_RATE, coding), speech, (family,))
        elif family == "processed":
            noisy = with_noise(speech, self.noise(len(speech), rng), rng.uniform(*PROCESSED_SNR_DB))
            pair = Pair(badly_enhanced(noisy, speech, SAMPLE_RATE, rng), speech, (family,))
        else:
            pair = Pair(speech, speech, (UNTOUCHED,))
        peak = max(float(np.abs(pair.degraded).max()), float(np.abs(pair.target).max()), 1e-10) / 0.99
        return pair._replace(degraded=_single(pair.degraded / peak), target=_single(pair.target / peak))

    def _chain(self, speech: np.ndarray, rng: Generator) -> Pair:
        config, degraded, target, kinds, lost_level = self.config, speech, speech, [], 1.0
        if rng.random() < config.reverb:
            degraded, target = reverberate(speech, self.room(rng), SAMPLE_RATE)
            lost_level = float(degraded.std() / max(target.std(), 1e-10))
            kinds.append("reverb")
        if rng.random() < config.clipping and np.abs(degraded).max() > (level := rng.uniform(*config.clipping_level)):
            degraded = degraded.clip(-level, level)
            kinds.append("clipping")
        if rng.random() < config.band_limit:
            low_rate, method = int(rng.choice(config.band_rates)), str(rng.choice(BAND_LIMITERS))
            degraded = band_limited(degraded, SAMPLE_RATE, low_rate, method)
            kinds.append("band limit")
        if rng.random() < config.noise:
            degraded = with_noise(degraded, self.noise(len(speech), rng), rng.uniform(*config.snr_db))
            kinds.append("noise")
        return Pair(degraded, target, tuple(kinds) or (UNTOUCHED,), lost_level)

    def room(self, rng: Generator) -> np.ndarray:
        if not self.rooms or (self.config.variety and rng.random() < GENERATED_ROOM_SHARE):
            return room_response(rng.uniform(*GENERATED_RT60), SAMPLE_RATE, rng)
        response = read_sound(self.rooms[rng.integers(len(self.rooms))], SAMPLE_RATE)
        return (
            resample(response, SAMPLE_RATE, SAMPLE_RATE * rng.uniform(0.8, 1.25)) if self.config.variety else response
        )

    def noise(self, length: int, rng: Generator) -> np.ndarray:
        noise = self._one_noise(length, rng)
        if self.config.variety and rng.random() < SECOND_NOISE_SHARE:
            return with_noise(noise, self._one_noise(length, rng), rng.uniform(0, 15))
        return noise

    def _one_noise(self, length: int, rng: Generator) -> np.ndarray:
        variety = self.config.variety
        if not self.noises or (variety and rng.random() < GENERATED_NOISE_SHARE):
            noise = coloured_noise(length, rng)
        else:
            speed = 2 ** rng.uniform(-NOISE_OCTAVES, NOISE_OCTAVES) if variety else 1.0
            sound = read_sound(self.noises[rng.integers(len(self.noises))], SAMPLE_RATE)
            noise = fitted(
                resample(looped(sound, round(length * speed), rng), SAMPLE_RATE * speed, SAMPLE_RATE), length
            )
        return recoloured(noise, 15, rng) if variety else noise


def recoloured(samples: np.ndarray, most_db: float, rng: Generator) -> np.ndarray:
    """Through two peaking filters (Bristow-Johnson's) of random place, width and height."""
    sections = []
    for _ in range(2):
        angle, height = 2 * np.pi * 100 * 80 ** rng.random() / SAMPLE_RATE, 10 ** (rng.uniform(-most_db, most_db) / 40)
        width, middle = np.sin(angle) / rng.uniform(0.6, 3), -2 * np.cos(angle)
        section = [1 + width * height, middle, 1 - width * height, 1 + width / height, middle, 1 - width / height]
        sections.append(np.array(section) / section[3])
    return _single(scipy.signal.sosfilt(sections, samples))


def _single(samples: np.ndarray) -> np.ndarray:
    return samples.astype(np.float32, copy=False)
