"""Speed, reverberation, noise and gain. Without a corpus of their own, rooms and noise are generated."""

from functools import lru_cache
from pathlib import Path

import numpy as np
import scipy.fft
from numpy.random import Generator

from leitai.audio import AudioSource, find_audio, inspect_audio, read_audio
from leitai.augment.config import AugmentConfig
from leitai.data import table
from leitai.data.splits import SPLIT_NAMES
from leitai.errors import UserError
from leitai.runtime.frontend import resample


class WaveformAugmenter:
    def __init__(self, config: AugmentConfig, sample_rate: int) -> None:
        self.config = config
        self.sample_rate = sample_rate
        self.noises = _training_files(config.noise.corpus) if config.noise.probability else []
        self.rooms = _training_files(config.reverb.corpus) if config.reverb.probability else []

    def __call__(self, samples: np.ndarray, rng: Generator) -> np.ndarray:
        config, rate = self.config, self.sample_rate
        if config.speeds:
            samples = resample(samples, rate * config.speeds[rng.integers(len(config.speeds))], rate)
        if rng.random() < config.reverb.probability:
            rt60 = rng.uniform(*config.reverb.rt60)
            samples = reverberate(
                samples, self._pick(self.rooms, rng) if self.rooms else room_response(rt60, rate, rng)
            )
        if rng.random() < config.noise.probability:
            noise = self._pick(self.noises, rng) if self.noises else coloured_noise(len(samples), rng)
            looped = noise[(rng.integers(len(noise)) + np.arange(len(samples))) % len(noise)]
            samples = add_noise(samples, looped, rng.uniform(*config.noise.snr_db))
        return np.asarray(samples * 10 ** (rng.uniform(-config.gain_db, config.gain_db) / 20), dtype=np.float32)

    def _pick(self, files: list[str], rng: Generator) -> np.ndarray:
        return _first_channel(files[rng.integers(len(files))], self.sample_rate)


def add_noise(samples: np.ndarray, noise: np.ndarray, snr_db: float) -> np.ndarray:
    return np.asarray(samples + noise * (_rms(samples) / _rms(noise) * 10 ** (-snr_db / 20)))


def reverberate(samples: np.ndarray, response: np.ndarray) -> np.ndarray:
    """The length, the level and the timing of the direct sound stay as they were."""
    direct = int(np.argmax(np.abs(response)))
    size = scipy.fft.next_fast_len(len(samples) + len(response), real=True)
    wet = scipy.fft.irfft(scipy.fft.rfft(samples, size) * scipy.fft.rfft(response, size), size)
    wet = wet[direct : direct + len(samples)]
    return np.asarray(wet * (_rms(samples) / _rms(wet)))


def coloured_noise(length: int, rng: Generator) -> np.ndarray:
    """Power falls as f^-a, with a between 0 (white) and 2 (brown)."""
    size = scipy.fft.next_fast_len(length, real=True)
    spectrum = scipy.fft.rfft(rng.standard_normal(size, dtype=np.float32))
    # The slope flattens at the lowest frequencies, where it would spend the noise on inaudible rumble.
    slope = np.maximum(scipy.fft.rfftfreq(size), 0.005).astype(np.float32) ** -rng.uniform(0, 1)
    return np.asarray(scipy.fft.irfft(spectrum * slope, size)[:length])


def room_response(rt60: float, sample_rate: int, rng: Generator) -> np.ndarray:
    """A direct sound, then noise that falls by 60 dB in rt60 seconds (Polack's model), 0 to 12 dB weaker in all."""
    times = np.arange(max(round(rt60 * sample_rate), 1)) / sample_rate
    tail = rng.standard_normal(len(times)) * 10 ** (-3 * times / rt60)
    tail *= 10 ** (-rng.uniform(0, 12) / 20) / np.linalg.norm(tail)
    return np.concatenate([[1.0], tail]).astype(np.float32)


def _rms(samples: np.ndarray) -> float:
    return max(float(np.sqrt(np.mean(np.square(samples)))), 1e-10)


@lru_cache(maxsize=256)
def _first_channel(file: str, sample_rate: int) -> np.ndarray:
    audio, rate = read_audio(AudioSource(file))
    return resample(np.ascontiguousarray(audio[0]), rate, sample_rate)


def _training_files(corpus: Path | None) -> list[str]:
    """A folder's audio, or a table's apart from its dev and test rows. A bad file stops the run before it starts."""
    if corpus is None:
        return []
    if table.matches(corpus):
        folder, index = table.open_index(corpus, "utf-8")
        rows = [row for row in index.rows if SPLIT_NAMES.get(row["split"].lower(), "train") == "train"]
        files = [table.audio_path(folder, row["file"]) for row in rows]
    else:
        files = [str(file) for file in find_audio(corpus)]
    if not files:
        raise UserError(f"{corpus} holds no audio to augment with. Name a folder of audio files, or a table of them.")
    for file in files:
        inspect_audio(AudioSource(file))
    return files
