"""Crops to train on: degraded afresh, or from the versions that the corpus has."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from pydantic import Field, PositiveInt

from leitai.augment.config import Probability, Share
from leitai.config import Section
from leitai.data.audio_bank import AudioBank, digest_of
from leitai.restoration.columns import CLEAN, KIND
from leitai.restoration.simulator import Simulator, SimulatorConfig, recoloured
from leitai.runtime.framing import SAMPLE_RATE
from leitai.runtime.frontend import FULL_SCALE

WIDE_HZ = 10000
# Crops start on a grid that falls on whole samples at every common rate, so that a pair stays aligned.
GRID_SECONDS = 0.04
# Some crops start where their utterance does, as files do.
START_SHARE = 0.3
PEAKS = (0.1, 1.0)
QUIETEST_DB, STEP_DB = -45, 35


class CropConfig(Section):
    seconds: float = Field(default=2.5, ge=0.2, le=30)
    per_epoch: PositiveInt = 4000
    for_dev: PositiveInt = 200
    simulated_share: Probability = 0.3
    narrow_share: Probability = 0.4
    speed_change: Share = 0.0
    level_steps: Probability = 0.0


class Example(NamedTuple):
    degraded: np.ndarray
    target: np.ndarray
    bandwidth: float  # above this, the target says nothing of how speech sounds


class Examples:
    def __init__(self, bank: AudioBank, split: str, crops: CropConfig, simulation: SimulatorConfig) -> None:
        self.bank, self.crops, self.simulator = bank, crops, Simulator(simulation, split)
        self.length = round(crops.seconds * SAMPLE_RATE)
        self.items = bank.items.where(lambda item: item.split == split)
        self.clean = self.items.where(lambda item: KIND not in item.columns)
        self.versions: dict[str, list[int]] = defaultdict(list)
        for place, item in enumerate(self.items):
            if CLEAN in item.columns:
                self.versions[item.columns[CLEAN]].append(place)
        weights = np.array([item.seconds for item in self.clean])
        narrow = np.array([item.bandwidth < WIDE_HZ for item in self.clean])
        # Without wide speech, nothing else would teach the network to remove noise above the band.
        self.all_narrow = bool(narrow.all())
        if not self.all_narrow and weights[narrow].sum() > crops.narrow_share * weights.sum():
            weights[narrow] *= crops.narrow_share / weights[narrow].sum()
            weights[~narrow] *= (1 - crops.narrow_share) / weights[~narrow].sum()
        self.cumulative = weights.cumsum() / weights.sum()

    def digest(self) -> str:
        return digest_of(self.items)

    def draw(self, rng: Generator) -> Example:
        item = self.clean[int(np.searchsorted(self.cumulative[:-1], rng.random()))]
        room = max(item.seconds - self.crops.seconds, 0) * (rng.random() >= START_SHARE)
        start = GRID_SECONDS * int(rng.uniform(0, room) / GRID_SECONDS)
        if (versions := self.versions.get(item.utt)) and rng.random() >= self.crops.simulated_share:
            version, speed = self.items[versions[rng.integers(len(versions))]], 1.0
            degraded, target = (self.bank.read(each, start, self.length, SAMPLE_RATE) for each in (version, item))
        else:
            speed = 1 + rng.uniform(-1, 1) * self.crops.speed_change
            degraded, target = self._simulated(self.bank.read(item, start, self.length, SAMPLE_RATE / speed), rng)
        return Example(degraded, target, SAMPLE_RATE if self.all_narrow else item.bandwidth * speed)

    def _simulated(self, speech: np.ndarray, rng: Generator) -> tuple[np.ndarray, np.ndarray]:
        variety = self.simulator.config.variety
        speech = recoloured(speech, 6, rng) if variety else speech
        pair = self.simulator(speech * (rng.uniform(*PEAKS) / max(float(np.abs(speech).max()), 1e-5)), rng)
        gains = np.full(self.length, 10 ** (QUIETEST_DB * rng.random() ** 3 / 20), np.float32)
        if rng.random() < self.crops.level_steps:
            place, step_db = rng.uniform(0.1, 0.6) * self.length, rng.uniform(-STEP_DB, STEP_DB / 3)
            slope = np.interp(np.arange(self.length), [place, place + 0.02 * SAMPLE_RATE], [0, step_db])
            gains *= 10 ** ((slope - max(step_db, 0)) / 20)
        # The direct sound is as loud as the speech was in its room, so that restoring keeps the level.
        return np.rint(pair.degraded * gains * FULL_SCALE) / FULL_SCALE, pair.target * gains * pair.lost_level
