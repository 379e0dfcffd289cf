"""Editing speech without clicks: cross-fades, stretching, and pauses filled with the recording's own background."""

from collections.abc import Sequence

import numpy as np
import scipy.fft
from numpy.random import Generator

JOIN_SECONDS, GRAIN_SECONDS, QUIET_SECONDS = 0.008, 0.032, 0.032
QUIET_SHARE = 0.1


def faded(samples: np.ndarray, rise: int, fall: int) -> np.ndarray:
    places = np.arange(len(samples), dtype=np.float32) + 0.5
    ramp = np.minimum(np.minimum(places / max(rise, 1), places[::-1] / max(fall, 1)), 1)
    return np.asarray(samples * np.sin(np.float32(np.pi / 2) * ramp) ** 2)


def spliced(parts: Sequence[np.ndarray], rate: int) -> tuple[np.ndarray, list[int]]:
    """The parts cross-faded into each other, and where each starts."""
    overlap, starts, end = round(JOIN_SECONDS * rate), [], 0
    result = np.zeros(sum(map(len, parts)), np.float32)
    for index, part in enumerate(parts):
        starts.append(max(end - min(overlap, len(part) // 2), 0))
        end = starts[-1] + len(part)
        result[starts[-1] : end] += faded(part, overlap * (index > 0), overlap * (index < len(parts) - 1))
    return result[:end], starts


def stretched(samples: np.ndarray, length: int, rate: int, rng: Generator) -> np.ndarray:
    """The same sound at the same pitch, in about `length` samples: WSOLA (Verhelst and Roelands, 1993)."""
    half = round(GRAIN_SECONDS * rate) // 2
    room = len(samples) - 3 * half
    if room < half or length <= len(samples):
        return samples
    window, count = np.hanning(2 * half + 1)[:-1].astype(np.float32), length // half
    result, place = np.zeros((count + 1) * half, np.float32), 0
    result[:half] = samples[:half] * window[half:]
    for grain in range(count):
        result[grain * half : (grain + 2) * half] += samples[place : place + 2 * half] * window
        # The search starts at random, or one grain would repeat and make noise buzz.
        first = int(np.clip((grain + 1) / count * room - rng.integers(half + 1), 0, room - half))
        natural, near = samples[place + half : place + 2 * half], samples[first : first + 2 * half - 1]
        energy = np.convolve(near * near, np.ones(half, np.float32), "valid")
        last, place = place, first + int(np.argmax(np.correlate(near, natural) / np.sqrt(energy + 1e-10)))
    return np.concatenate([result[: count * half], samples[last + half :]])


class Background:
    """Noise with the spectrum of a recording's quietest moments."""

    def __init__(self, samples: np.ndarray, rate: int) -> None:
        size = round(QUIET_SECONDS * rate)
        frames = samples[: len(samples) // size * size].reshape(-1, size)
        frames = frames[np.argsort(frames.var(axis=1))[: max(round(QUIET_SHARE * len(frames)) // 2, 1)]]
        window = np.hanning(size)
        self.gains = np.sqrt((np.abs(scipy.fft.rfft(frames * window)) ** 2).mean(axis=0) / (window**2).sum())

    def __call__(self, length: int, rng: Generator) -> np.ndarray:
        size = scipy.fft.next_fast_len(max(length, 2), real=True)
        spectrum = scipy.fft.rfft(rng.standard_normal(size, dtype=np.float32))
        gains = np.interp(np.linspace(0, 1, len(spectrum)), np.linspace(0, 1, len(self.gains)), self.gains)
        return np.asarray(scipy.fft.irfft(spectrum * gains, size)[:length], np.float32)
