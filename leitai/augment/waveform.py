"""Speed, reverberation, noise and gain. Without a corpus of their own, rooms and noise are generated."""

import numpy as np
import scipy.fft
from numpy.random import Generator

from leitai.augment.config import AugmentConfig
from leitai.augment.sounds import read_sound, sound_files
from leitai.runtime.frontend import FULL_SCALE, resample


class WaveformAugmenter:
    def __init__(self, config: AugmentConfig, sample_rate: int) -> None:
        self.config = config
        self.sample_rate = sample_rate
        self.noises = sound_files(config.noise.corpus) if config.noise.probability else []
        self.rooms = sound_files(config.reverb.corpus) if config.reverb.probability else []

    def __call__(self, samples: np.ndarray, rng: Generator, speed: float | None = None) -> np.ndarray:
        """Without a `speed`, one of the configuration's is drawn."""
        config, rate = self.config, self.sample_rate
        if config.speeds:
            samples = resample(samples, rate * (speed or config.speeds[rng.integers(len(config.speeds))]), rate)
        if rng.random() < config.reverb.probability:
            rt60 = rng.uniform(*config.reverb.rt60)
            samples = reverberate(
                samples, self._pick(self.rooms, rng) if self.rooms else room_response(rt60, rate, rng)
            )
        if rng.random() < config.noise.probability:
            samples = add_noise(samples, self.noise(len(samples), rng), rng.uniform(*config.noise.snr_db))
        samples = samples * 10 ** (rng.uniform(-config.gain_db, config.gain_db) / 20)
        if config.dither:
            samples = samples + rng.standard_normal(len(samples), dtype=np.float32) * (config.dither / FULL_SCALE)
        return np.asarray(samples, dtype=np.float32)

    def noise(self, length: int, rng: Generator) -> np.ndarray:
        return looped(self._pick(self.noises, rng) if self.noises else coloured_noise(length, rng), length, rng)

    def _pick(self, files: list[str], rng: Generator) -> np.ndarray:
        return read_sound(files[rng.integers(len(files))], self.sample_rate)


def looped(noise: np.ndarray, length: int, rng: Generator) -> np.ndarray:
    first = rng.integers(len(noise))
    head = noise[first : first + length]
    return np.concatenate([head, np.resize(noise[:length], length - len(head))])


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


def reverberation_seconds(response: np.ndarray, sample_rate: int) -> float:
    """RT60, from the time that the remaining energy takes to fall from -5 to -25 dB (Schroeder, 1965)."""
    remaining = np.square(response, dtype=np.float64)[::-1].cumsum()
    upper, lower = np.searchsorted(remaining, remaining[-1] * np.array([10**-0.5, 10**-2.5]))
    return float(3 * (upper - lower) / sample_rate)


def _rms(samples: np.ndarray) -> float:
    return max(float(np.sqrt(np.mean(np.square(samples)))), 1e-10)
