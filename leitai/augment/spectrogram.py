"""Augmentation of log-mels, (frames, bins)."""

import numpy as np
from numpy.random import Generator

from leitai.augment.config import AugmentConfig, MaskConfig
from leitai.runtime.frontend import Frontend

EQUALIZER_BANDS = 6
JITTER_BANDS = 4
JITTER_SECONDS = 0.13  # the tempo changes about once a speech sound
# Where audio sampled at 8 kHz ends, and how far what the window leaks above that lies below a frame's loudest bin.
BAND_EDGE_HZ, LEAKAGE_BELOW_PEAK = (3500, 4100), (16, 28)


class SpectrogramAugmenter:
    def __init__(self, config: AugmentConfig, frontend: Frontend) -> None:
        self.config = config
        self.centres_hz = frontend.bin_centres_hz()
        self.crop_frames = round((config.crop_seconds or 0) * frontend.frames_per_second)
        self.jitter_frames = max(round(JITTER_SECONDS * frontend.frames_per_second), 1)
        self.log_units_per_db = np.log(10) / (10 if frontend.spectrum == "power" else 20)

    def __call__(self, features: np.ndarray, rng: Generator) -> np.ndarray:
        config, bins = self.config, features.shape[1]
        features = self._stretched_crop(features, rng)
        if config.frequency_warp or config.formant_jitter:  # vocal tract length perturbation (Jaitly and Hinton, 2013)
            warped_hz = self.centres_hz * (1 + rng.uniform(-config.frequency_warp, config.frequency_warp))
            warped_hz *= _wander(config.formant_jitter, JITTER_BANDS, bins, rng)
            features = _interpolate(features.T, np.interp(warped_hz, self.centres_hz, np.arange(bins))).T
        centre = features.mean(axis=0) if config.around_mean else np.float32(0)
        features = (features - centre) * _wander(config.contrast, JITTER_BANDS, bins, rng)
        if config.equalizer_db:
            features += _curve(rng.normal(0, config.equalizer_db * self.log_units_per_db, EQUALIZER_BANDS), bins)
        features = np.ascontiguousarray(features, dtype=np.float32)
        _mask_rows(features.T, config.frequency_masks, rng)
        _mask_rows(features, config.time_masks, rng)
        features = _substituted(features + centre, config.substitutions, rng)
        if config.narrow_band and rng.random() < config.narrow_band:
            leakage = features.max(axis=1, keepdims=True) - rng.uniform(*LEAKAGE_BELOW_PEAK)
            features[:, self.centres_hz > rng.uniform(*BAND_EDGE_HZ)] = np.maximum(leakage, 0)
        return features

    def _stretched_crop(self, features: np.ndarray, rng: Generator) -> np.ndarray:
        """A crop starts anywhere. An item too short for it is repeated."""
        rate = 1 + rng.uniform(-self.config.time_stretch, self.config.time_stretch)
        frames = self.crop_frames or max(round(len(features) / rate), 1)
        steps = np.full(frames, rate) * _wander(self.config.tempo_jitter, frames // self.jitter_frames + 1, frames, rng)
        positions = steps.cumsum() - steps[0]
        if not self.crop_frames:
            return _interpolate(features, positions * ((len(features) - 1) / (positions[-1] or 1)))
        spare = len(features) - 1 - positions[-1]
        first = rng.integers(int(spare) + 1 if spare >= 0 else len(features))
        return _interpolate(features, (first + positions) % len(features))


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


def _mask_rows(rows: np.ndarray, config: MaskConfig, rng: Generator) -> None:
    """SpecAugment (Park et al., 2019). No mask covers more than a quarter of its axis."""
    for _ in range(config.count):
        width = rng.integers(min(config.width, len(rows) // 4) + 1)
        first = rng.integers(len(rows) - width + 1)
        rows[first : first + width] = 0


def _substituted(rows: np.ndarray, config: MaskConfig, rng: Generator) -> np.ndarray:
    """SpecSub (Wu et al., 2021): spans are overwritten with earlier ones, so nothing comes from the future."""
    result = rows.copy()
    for _ in range(config.count if config.width else 0):
        first = rng.integers(len(rows))
        width, source = min(rng.integers(config.width) + 1, len(rows) - first), rng.integers(first + 1)
        result[first : first + width] = rows[source : source + width]
    return result
