"""Sounds without speech. Dialogues hold too few of them for a detector to learn that loud is not spoken."""

import numpy as np
from numpy.random import Generator

TUNE_SHARE, CHORD_SHARE = 0.6, 0.5
PARTIALS = (1, 2, 4, 8)


def speechless_sound(noise: np.ndarray, sample_rate: int, rng: Generator) -> np.ndarray:
    """The noise alone or under a generated tune, at any level."""
    sound = noise / max(float(noise.std()), 1e-9)
    if rng.random() < TUNE_SHARE:
        tune = sum(_melody(len(noise), sample_rate, rng) for _ in range(rng.integers(1, 4)))
        sound = tune / max(float(np.std(tune)), 1e-9) + sound * 10 ** (-rng.uniform(10, 90) / 20)
    return np.asarray(sound * 10 ** (-rng.uniform(12, 60) / 20), np.float32)


def _melody(length: int, sample_rate: int, rng: Generator) -> np.ndarray:
    """Notes or chords of one timbre, struck or held, with rests."""
    beat, decay, key = rng.uniform(0.12, 0.6), rng.choice([0, 1]) * rng.uniform(1, 8), rng.uniform(80, 600)
    harmonics = np.arange(1, rng.choice(PARTIALS) + 1, dtype=np.float32)
    timbre = (rng.random(len(harmonics)) / harmonics).astype(np.float32)
    if rng.random() < CHORD_SHARE:
        chord = 2 ** (rng.choice(12, 3, replace=False) / 12)
        harmonics, timbre = np.outer(chord, harmonics[:3]).astype(np.float32).ravel(), np.tile(timbre[:3], 3)
    ramp = np.float32(10 ** rng.uniform(-4, -1.3))  # seconds: from a click to a bowed note
    notes: list[np.ndarray] = []
    while sum(map(len, notes)) < length:
        times = np.arange(round(beat * rng.integers(1, 5) * sample_rate), dtype=np.float32) / sample_rate
        hz = harmonics * np.float32(key * 2 ** (rng.integers(13) / 12))
        tone = (timbre * (hz < sample_rate / 2)) @ np.sin(np.float32(2 * np.pi) * hz[:, None] * times)
        envelope = np.exp(-np.float32(decay) * times) * np.minimum(np.minimum(times, times[::-1]) / ramp, 1)
        notes.append(tone * envelope * (rng.random() > 0.15))
    return np.concatenate(notes)[:length]
