"""Two voices taking turns, with a real corpus's lengths and gaps, in one room and one noise."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple, Self

import numpy as np
from numpy.random import Generator
from pydantic import Field, NonNegativeFloat, PositiveFloat, model_validator

from leitai.augment.waveform import add_noise, looped, reverberate
from leitai.config import Section

SHORT_SECONDS = 1.0
SPEAKER_GAIN_DB, SEGMENT_GAIN_DB = 2.0, 2.0
PEAK = 0.9

# Says something of about so many seconds, or None when it has nothing left.
Voice = Callable[[float], np.ndarray | None]


class TurnTaking(Section):
    """Each list of seconds gives the values at `quantiles`."""

    quantiles: tuple[float, ...]
    segment_seconds: tuple[PositiveFloat, ...]
    pause_seconds: tuple[NonNegativeFloat, ...]  # between two segments of one speaker
    change_seconds: tuple[NonNegativeFloat, ...]  # between two speakers
    change_share: float = Field(gt=0, le=1)  # of all gaps
    short_turn_share: float = Field(ge=0, lt=1)  # turns under a second, such as "yes" and "really?"

    @model_validator(mode="after")
    def _lists_fit(self) -> Self:
        for values in (self.quantiles, self.segment_seconds, self.pause_seconds, self.change_seconds):
            if len(values) != len(self.quantiles) or list(values) != sorted(values):
                raise ValueError("each list of seconds needs one value for each of the quantiles, in rising order")
        if self.quantiles[:1] + self.quantiles[-1:] != (0, 1):
            raise ValueError("quantiles run from 0 to 1")
        return self

    def segments(self, rng: Generator) -> Iterator[tuple[int, float, float]]:
        """Without end: the speaker, the gap before, and the length.

        A turn is one short reply, or a long segment and then any number more. The chances of another, and of its
        being short, are those that give the shares of changes and of short segments.
        """
        short = float(np.interp(SHORT_SECONDS, self.segment_seconds, self.quantiles))
        further = 1 / self.change_share - 1  # segments a turn, beyond its first
        another = further / (further + 1 - self.short_turn_share)
        further_short = (short / self.change_share - self.short_turn_share) / max(further, 1e-9)
        listener = rng.uniform(-0.7, 0.7) * self.short_turn_share  # one of the two mostly replies

        def draw(values: Sequence[float], lowest: float = 0.0, highest: float = 1.0) -> float:
            return float(np.interp(rng.uniform(lowest, highest), self.quantiles, values))

        def length(is_short: bool) -> float:
            return draw(self.segment_seconds, *((0, short) if is_short else (short, 1)))

        for speaker in itertools.cycle((0, 1)):
            reply = rng.random() < self.short_turn_share + (listener if speaker else -listener)
            yield speaker, draw(self.change_seconds), length(reply)
            while not reply and rng.random() < another:
                yield speaker, draw(self.pause_seconds), length(rng.random() < further_short)


class Placed(NamedTuple):
    first: int  # sample
    samples: np.ndarray
    speaker: int

    def span(self, sample_rate: int) -> tuple[float, float]:
        return round(self.first / sample_rate, 3), round((self.first + len(self.samples)) / sample_rate, 3)


def converse(voices: Sequence[Voice], turns: TurnTaking, seconds: float, rate: int, rng: Generator) -> list[Placed]:
    """Until the time is up, or a voice has nothing left."""
    placed, position = [], round(rng.uniform(0.2, 1.0) * rate)
    for speaker, gap, length in turns.segments(rng):
        if position >= seconds * rate or (samples := voices[speaker](length)) is None:
            break
        placed.append(Placed(position + round(gap * rate), samples, speaker))
        position = placed[-1].first + len(samples)
    return placed


def record(
    placed: list[Placed], room: np.ndarray, noise: np.ndarray, snr_db: float, rate: int, rng: Generator
) -> np.ndarray:
    """(time,) within ±1. Both voices get the same response, so that only the voices tell them apart."""
    dry = np.zeros(placed[-1].first + len(placed[-1].samples) + round(rng.uniform(0.3, 1.5) * rate), np.float32)
    speaker_gains = rng.uniform(-SPEAKER_GAIN_DB, SPEAKER_GAIN_DB, 2)
    for first, samples, speaker in placed:
        gain_db = speaker_gains[speaker] + rng.uniform(-SEGMENT_GAIN_DB, SEGMENT_GAIN_DB)
        dry[first : first + len(samples)] = samples * 10 ** (gain_db / 20)
    mixed = add_noise(reverberate(dry, room), looped(noise, len(dry), rng), snr_db)
    return np.asarray(mixed * (PEAK * 10 ** (-rng.uniform(0, 15) / 20) / np.abs(mixed).max()), np.float32)
