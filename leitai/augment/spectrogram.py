"""Augmentation of log-mels, (frames, bins)."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from leitai.augment.config import AugmentConfig, MaskConfig
from leitai.runtime.frontend import Frontend

EQUALIZER_BANDS = 6
JITTER_BANDS = 4
JITTER_SECONDS = 0.13  # the tempo changes about once a speech sound
# Where audio sampled at 8 kHz ends, and how far what the window leaks above that lies below a frame's loudest bin.
BAND_EDGE_HZ, LEAKAGE_BELOW_PEAK = (3500, 4100), (16, 28)


class Changes(NamedTuple):
    """All that is random in one item's augmentation, in the order in which it acts."""

    times: np.ndarray  # (frames,): where each new frame lies among the old ones
    frequencies: np.ndarray | None  # (bins,): the same for bins
    contrast: np.ndarray | float
    equalizer: np.ndarray | float
    masked_bins: np.ndarray
    masked_frames: np.ndarray
    sources: np.ndarray  # (frames,): the frame that takes each one's place
    leakage_drop: float
    lost_bins: np.ndarray  # those above a narrow band


class SpectrogramAugmenter:
    def __init__(self, config: AugmentConfig, frontend: Frontend) -> None:
        self.config = config
        self.centres_hz = frontend.bin_centres_hz()
        self.crop_frames = round((config.crop_seconds or 0) * frontend.frames_per_second)
        self.jitter_frames = max(round(JITTER_SECONDS * frontend.frames_per_second), 1)
        self.log_units_per_db = np.log(10) / (10 if frontend.spectrum == "power" else 20)

    def __call__(self, features: np.ndarray, rng: Generator) -> np.ndarray:
        """`DeviceFeatures` does the same to a whole batch."""
        changes = self.draw(len(features), rng)
        features = _interpolate(features, changes.times)
        if changes.frequencies is not None:
            features = _interpolate(features.T, changes.frequencies).T
        centre = features.mean(axis=0) if self.config.around_mean else np.float32(0)
        features = (features - centre) * changes.contrast
        features += changes.equalizer
        features = np.ascontiguousarray(features, dtype=np.float32)
        features[:, changes.masked_bins] = 0
        features[changes.masked_frames] = 0
        features = (features + centre)[changes.sources]
        if changes.lost_bins.any():
            features[:, changes.lost_bins] = np.maximum(features.max(axis=1, keepdims=True) - changes.leakage_drop, 0)
        return features

    def draw(self, frames: int, rng: Generator) -> Changes:
        config, bins = self.config, len(self.centres_hz)
        times, frequencies = self._stretched_crop(frames, rng), None
        if config.frequency_warp or config.formant_jitter:  # vocal tract length perturbation (Jaitly and Hinton, 2013)
            warped_hz = self.centres_hz * (1 + rng.uniform(-config.frequency_warp, config.frequency_warp))
            warped_hz *= _wander(config.formant_jitter, JITTER_BANDS, bins, rng)
            frequencies = np.interp(warped_hz, self.centres_hz, np.arange(bins))
        contrast = _wander(config.contrast, JITTER_BANDS, bins, rng)
        deviation = config.equalizer_db * self.log_units_per_db
        equalizer = _curve(rng.normal(0, deviation, EQUALIZER_BANDS), bins) if deviation else 0.0
        masks = _masked(bins, config.frequency_masks, rng), _masked(len(times), config.time_masks, rng)
        sources = _substitutes(len(times), config.substitutions, rng)
        narrow = config.narrow_band and rng.random() < config.narrow_band
        drop, edge = (rng.uniform(*LEAKAGE_BELOW_PEAK), rng.uniform(*BAND_EDGE_HZ)) if narrow else (0.0, np.inf)
        return Changes(times, frequencies, contrast, equalizer, *masks, sources, drop, self.centres_hz > edge)

    def _stretched_crop(self, length: int, rng: Generator) -> np.ndarray:
        """A crop starts anywhere. An item too short for it is repeated."""
        rate = 1 + rng.uniform(-self.config.time_stretch, self.config.time_stretch)
        frames = self.crop_frames or max(round(length / rate), 1)
        steps = np.full(frames, rate) * _wander(self.config.tempo_jitter, frames // self.jitter_frames + 1, frames, rng)
        positions = steps.cumsum() - steps[0]
        if not self.crop_frames:
            return np.asarray(positions * ((length - 1) / (positions[-1] or 1)))
        spare = length - 1 - positions[-1]
        return np.asarray((rng.integers(int(spare) + 1 if spare >= 0 else length) + positions) % length)


def _wander(share: float, knots: int, size: int, rng: Generator) -> np.ndarray | float:
    """A factor that moves within 1 ± share."""
    return _curve(1 + rng.uniform(-share, share, knots), size) if share else 1.0


def _curve(knots: np.ndarray, size: int) -> np.ndarray:
    return np.asarray(np.interp(np.arange(size) * ((len(knots) - 1) / max(size - 1, 1)), np.arange(len(knots)), knots))


def _interpolate(rows: np.ndarray, positions: np.ndarray) -> np.ndarray:
    below = positions.astype(np.intp)
    weight = (positions - below).astype(np.float32)[:, None]
    lower = rows[below]
    return np.asarray(lower + (rows[np.minimum(below + 1, len(rows) - 1)] - lower) * weight)


def _masked(size: int, config: MaskConfig, rng: Generator) -> np.ndarray:
    """SpecAugment (Park et al., 2019). No mask covers more than a quarter of its axis."""
    masked = np.zeros(size, bool)
    for _ in range(config.count):
        width = rng.integers(min(config.width, size // 4) + 1)
        first = rng.integers(size - width + 1)
        masked[first : first + width] = True
    return masked


def _substitutes(size: int, config: MaskConfig, rng: Generator) -> np.ndarray:
    """SpecSub (Wu et al., 2021): spans are overwritten with earlier ones, so nothing comes from the future."""
    sources = np.arange(size)
    for _ in range(config.count if config.width else 0):
        first = rng.integers(size)
        width, source = min(rng.integers(config.width) + 1, size - first), rng.integers(first + 1)
        sources[first : first + width] = source + np.arange(width)
    return sources
