"""Augmentation of normalised log-mels, (frames, bins)."""

import numpy as np
from numpy.random import Generator

from leitai.augment.config import AugmentConfig, MaskConfig
from leitai.runtime.frontend import Frontend

EQUALIZER_BANDS = 6


class SpectrogramAugmenter:
    def __init__(self, config: AugmentConfig, frontend: Frontend) -> None:
        self.config = config
        self.centres_hz = frontend.bin_centres_hz()
        self.crop_frames = round((config.crop_seconds or 0) * frontend.frames_per_second)
        self.log_units_per_db = np.log(10) / (10 if frontend.spectrum == "power" else 20)

    def __call__(self, features: np.ndarray, rng: Generator) -> np.ndarray:
        config = self.config
        features = self._stretched_crop(features, 1 + rng.uniform(-config.time_stretch, config.time_stretch), rng)
        bins = np.arange(features.shape[1])
        if config.frequency_warp:  # vocal tract length perturbation (Jaitly and Hinton, 2013)
            warped_hz = self.centres_hz * (1 + rng.uniform(-config.frequency_warp, config.frequency_warp))
            features = _interpolate(features.T, np.interp(warped_hz, self.centres_hz, bins)).T
        if config.equalizer_db:
            gains = rng.normal(0, config.equalizer_db * self.log_units_per_db, EQUALIZER_BANDS)
            features = features + np.interp(bins, np.linspace(0, bins[-1], EQUALIZER_BANDS), gains)
        features = np.ascontiguousarray(features, dtype=np.float32)
        _mask_rows(features.T, config.frequency_masks, rng)
        _mask_rows(features, config.time_masks, rng)
        return features

    def _stretched_crop(self, features: np.ndarray, rate: float, rng: Generator) -> np.ndarray:
        """A crop starts anywhere. An item too short for it is repeated."""
        frames = self.crop_frames or max(round(len(features) / rate), 1)
        spare = len(features) - 1 - (frames - 1) * rate
        first = rng.integers(int(spare) + 1 if spare >= 0 else len(features)) if self.crop_frames else 0
        return _interpolate(features, (first + np.arange(frames) * rate) % len(features))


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
