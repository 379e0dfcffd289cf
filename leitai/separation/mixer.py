"""Mixtures of one split's talkers and instruments, from a seeded generator. The defaults are the official recipe."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np
import scipy
from numpy.random import Generator
from pydantic import Field

from leitai.augment.config import AbsolutePath, Probability, Range, Share
from leitai.augment.sounds import read_sound, sounds_of_split
from leitai.augment.waveform import coloured_noise, looped
from leitai.config import Section
from leitai.data.audio_bank import AudioBank, BankItem, digest_of
from leitai.data.disk_list import DiskList
from leitai.errors import UserError
from leitai.runtime.frontend import fitted
from leitai.runtime.spectra import SAMPLE_RATE, SOURCES
from leitai.separation.columns import GROUP, INSTRUMENT, ROLE, SPEECH, STEM
from leitai.separation.mixing import balanced, convolved, diffuse_pair, official_sources, within_full_scale
from leitai.separation.rooms import Rooms, direction

MOST_TALKERS, GAP_SECONDS, RATIO_DB, REVERBERATED_SHARE = 2, 0.2, 3, 0.5
# BS.1770's gate: a track that stays below this in every block has no loudness.
GATE_POWER, GATE_SAMPLES = 1e-7, 6400
MOST_DRAWS = 30
SENSOR_NOISE_DB = 45
# With `variety`:
FILTER_COEFFICIENT = 0.375  # stable, and up to about 12 dB (Valin, 2018)
CUT_SHORT_SHARE, LATE_SHARE, FADE_SAMPLES = 0.3, 0.1, (300, 6000)
GAIN_MISMATCH_DB = 1


class MixingConfig(Section):
    seconds: float = Field(default=10.0, ge=0.5, le=60)
    noise_corpus: AbsolutePath | None = None
    rir_corpus: AbsolutePath | None = None
    snr_db: Range = (30.0, 45.0)
    measured_share: Probability = 1.0
    stem_share: Probability = 0.0
    fewer_sources: Probability = 0.0
    speech_speed: Share = 0.0
    instrument_speed: float = Field(default=0.0, ge=0, le=1)
    variety: bool = False


class Mixed(NamedTuple):
    mixture: np.ndarray  # (microphones, time)
    sources: np.ndarray  # (sources, time), as the first microphone hears them
    kinds: list[str]
    directions: list[float]  # zeros for one microphone


class Mixer:
    def __init__(self, bank: AudioBank, split: str, config: MixingConfig) -> None:
        self.bank, self.config, self.length = bank, config, round(config.seconds * SAMPLE_RATE)
        self.rooms, self.noises = Rooms(config.rir_corpus, split), sounds_of_split(config.noise_corpus, split)
        self.items = bank.items.where(lambda item: item.split == split)
        groups: dict[str, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
        for place, item in enumerate(self.items):
            role = item.columns[ROLE]
            groups[role][item.utt if role == STEM else item.columns[GROUP]].append(place)
        self.groups = {role: list(map(self.items.at, groups[role].values())) for role in (SPEECH, INSTRUMENT, STEM)}

    def digest(self) -> str:
        return digest_of(self.items)

    def draw(self, rng: Generator, paired: bool) -> Mixed:
        tracks, kinds = self._tracks(rng)
        ratios_db = rng.uniform(-RATIO_DB, RATIO_DB, SOURCES - 1).tolist()
        if rng.random() < self.config.fewer_sources:
            tracks[rng.integers(1, SOURCES) :] = 0
        if not paired:
            reverberated = (rng.random(SOURCES - 1) < REVERBERATED_SHARE).tolist()
            sources = official_sources(tracks, self.rooms.response(rng), reverberated, ratios_db)
            return Mixed(*within_full_scale(sources.sum(axis=0, keepdims=True), sources), kinds, [0.0] * SOURCES)
        responses = self.rooms.scene(rng, rng.random() < self.config.measured_share)
        if self.config.variety:
            gains = np.array([[1], [10 ** (rng.uniform(-1, 1) * GAIN_MISMATCH_DB / 20)]], np.float32)
            responses = responses[:, rng.permutation(2)] * gains
        images = balanced(convolved(tracks[:, None], responses / np.linalg.norm(responses[0, 0])), ratios_db)
        mixture = images.sum(axis=0)
        mixture += self._noise(rng) * mixture[0].std()
        return Mixed(*within_full_scale(mixture, images[:, 0]), kinds, list(map(direction, responses)))

    def _tracks(self, rng: Generator) -> tuple[np.ndarray, list[str]]:
        """Where the official recipe abandons a mixture with a silent source, this draws another."""
        for _ in range(MOST_DRAWS):
            chosen = [
                (role, self.groups[role][place])
                for role, count in self._counts(rng).items()
                for place in rng.choice(len(self.groups[role]), count, replace=False)
            ]
            tracks = np.stack([self._track(role, items, rng) for role, items in chosen])
            blocks = tracks[:, : self.length // GATE_SAMPLES * GATE_SAMPLES].reshape(SOURCES, -1, GATE_SAMPLES)
            if (loudest := np.einsum("sbt,sbt->sb", blocks, blocks).max(axis=1) / GATE_SAMPLES).min() > GATE_POWER:
                return tracks, [role for role, _ in chosen]
        raise UserError(
            f"{MOST_DRAWS} mixtures in a row had a silent source, such as '{chosen[loudest.argmin()][1][0].utt}'. "
            "Leave out the recordings that are silent."
        )

    def _counts(self, rng: Generator) -> dict[str, int]:
        """Talkers make up for instruments that are lacking, and the other way round."""
        talkers, instruments, stems = (len(self.groups[role]) for role in (SPEECH, INSTRUMENT, STEM))
        if talkers + instruments < SOURCES or (stems >= SOURCES and rng.random() < self.config.stem_share):
            return {STEM: SOURCES}
        count = min(max(int(rng.integers(MOST_TALKERS + 1)), SOURCES - instruments), talkers)
        return {SPEECH: count, INSTRUMENT: SOURCES - count}

    def _track(self, role: str, items: DiskList[BankItem], rng: Generator) -> np.ndarray:
        config = self.config
        change = config.instrument_speed if role == INSTRUMENT else config.speech_speed
        rate = SAMPLE_RATE * (1 + change) ** rng.uniform(-1, 1)
        if role == SPEECH:
            track = self._talk(items, rate, rng)
        else:
            item = items[rng.integers(len(items))]
            start = rng.uniform(0, max(item.seconds - self.length / rate, 0))
            track = self.bank.read(item, start, self.length, rate)
        return self._varied(track, role, rng) if config.variety else track

    def _talk(self, items: DiskList[BankItem], rate: float, rng: Generator) -> np.ndarray:
        parts: list[np.ndarray] = []
        while (wanted := self.length - sum(map(len, parts))) > 0:
            item = items[rng.integers(len(items))]
            # Short mixtures would otherwise hold only the starts of utterances.
            start = rng.uniform(0, max(item.seconds - wanted / rate, 0)) if self.config.variety else 0
            parts.append(
                self.bank.read(item, start, min(int((item.seconds - start + GAP_SECONDS) * rate), wanted), rate)
            )
        return np.concatenate(parts)

    def _varied(self, track: np.ndarray, role: str, rng: Generator) -> np.ndarray:
        zeros, poles = (np.array([1, *rng.uniform(-1, 1, 2) * FILTER_COEFFICIENT], np.float32) for _ in range(2))
        # The offset keeps the filter's tail out of denormal numbers, which are slow.
        track = scipy.signal.lfilter(zeros, poles, track + np.float32(1e-20))
        if role != SPEECH and rng.random() < CUT_SHORT_SHARE:
            left = np.arange(int(self.length * rng.uniform(0.3, 1)), 0, -1, dtype=np.float32)
            track = track[: len(left)] * np.minimum(left / rng.uniform(*FADE_SAMPLES), 1)
        late = int(self.length * rng.uniform(0, 0.6)) if rng.random() < LATE_SHARE else 0
        return fitted(np.pad(track, (late, 0)), self.length)

    def _noise(self, rng: Generator) -> np.ndarray:
        """(2, time), for a mixture at a level of 1: the room's, and the microphones' own."""
        file = self.noises[rng.integers(len(self.noises))] if self.noises else None
        crops = (read_sound(file, SAMPLE_RATE) if file else coloured_noise(self.length, rng) for _ in range(2))
        room = diffuse_pair(*(looped(crop, self.length, rng) for crop in crops))
        own = rng.standard_normal(room.shape, np.float32) * 10 ** (-SENSOR_NOISE_DB / 20)
        return np.asarray(own + room * (10 ** (-rng.uniform(*self.config.snr_db) / 20) / (room.std() + 1e-10)))
