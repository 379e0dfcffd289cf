"""From a stored item to a network's input, (frames, bins)."""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.random import Generator

from leitai.augment.between_class import mixed
from leitai.augment.config import AugmentConfig
from leitai.augment.on_device import Deferred, DeviceFeatures
from leitai.augment.spectrogram import SpectrogramAugmenter
from leitai.augment.stutter import StutterConfig, add_stutter
from leitai.augment.waveform import WaveformAugmenter, looped
from leitai.data.extractors import extractor
from leitai.data.feature_store import FeatureStore
from leitai.runtime.frontend import Frontend, Normalization, normalized
from leitai.stutter.events import Event

Heard = np.ndarray | Deferred


class FeaturePipeline:
    def __init__(
        self,
        store: FeatureStore,
        frontend: Frontend,
        config: AugmentConfig,
        mode: Normalization | None,
        validation_seconds: float = 0.0,
    ) -> None:
        """Validation hears an item's first `validation_seconds`; by default, as much as training does."""
        self.store, self.frontend, self.config, self.mode = store, frontend, config, mode
        self.on_waveform = WaveformAugmenter(config, frontend.sample_rate)
        self.on_spectrogram = SpectrogramAugmenter(config, frontend)
        self.most_frames = round(config.longest_seconds * frontend.frames_per_second)
        self.most_plain_frames = round(validation_seconds * frontend.frames_per_second) or self.most_frames
        self.defers = False

    def move_to(self, device: torch.device) -> DeviceFeatures | None:
        """From now on, augmented items are `Deferred`, for what is returned to finish. Mixup needs them finished."""
        self.defers = not self.config.mixup
        return DeviceFeatures(self.frontend, self.mode, self.config.around_mean, device) if self.defers else None

    def is_whole(self, utt: str) -> bool:
        return self.store.items[utt].frames <= self.most_frames

    def seconds(self, utt: str, training: bool) -> float:
        if training and self.config.crop_seconds:
            return self.config.crop_seconds
        most = self.most_frames if training else self.most_plain_frames
        return min(self.store.items[utt].frames, most) / self.frontend.frames_per_second

    def plain(self, utt: str) -> np.ndarray:
        return self._normalized(self.store.features(utt)[: self.most_plain_frames])

    def unchanged(self, utt: str) -> Heard:
        """`plain`, for a batch of augmented items."""
        if not self.defers:
            return self.plain(utt)
        features, still = self.store.features(utt)[: self.most_plain_frames], AugmentConfig()
        changes = SpectrogramAugmenter(still, self.frontend).draw(len(features), np.random.default_rng(0))
        return Deferred(features, len(features), changes)

    def augmented(self, utt: str, rng: Generator, speed: float | None = None) -> Heard:
        if self.config.changes_waveforms:
            return self.from_waveform(self.sound(utt, rng, speed), rng)
        return self._from_features(random_window(self.store.features(utt), self.most_frames, rng), rng)

    @property
    def frames_read(self) -> int:
        return self.most_frames

    def sound(self, utt: str, rng: Generator, speed: float | None = None) -> np.ndarray:
        samples = random_window(self.store.waveform(utt), self.frames_read * self.frontend.frame_shift, rng)
        return self.on_waveform(samples, rng, speed)

    def between(self, utt: str, other: str, share: float, rng: Generator) -> Heard:
        """`augmented`, of a mixture in which `utt` has this share."""
        own = self.sound(utt, rng)
        samples = mixed(own, looped(self.sound(other, rng), len(own), rng), share, self.frontend.sample_rate)
        return self.from_waveform(samples, rng)

    def stuttered(self, utt: str, config: StutterConfig, rng: Generator) -> tuple[Heard, list[Event]]:
        """`augmented`, of which a share has simulated stutter, and the events that were added."""
        if not (config.probability and rng.random() < config.probability):
            return self.augmented(utt, rng), []
        samples, events = add_stutter(self.store.waveform(utt), self.frontend.sample_rate, config, rng)
        return self.from_waveform(self.on_waveform(samples, rng), rng), events

    def from_waveform(self, samples: np.ndarray, rng: Generator) -> Heard:
        samples = self.frontend.long_enough(samples)
        if not self.defers:
            return self._from_features(extractor(self.frontend)(samples), rng)
        frames = 1 + (len(samples) - self.frontend.frame_length) // self.frontend.frame_shift
        return Deferred(samples, frames, self.on_spectrogram.draw(frames, rng))

    def _from_features(self, features: np.ndarray, rng: Generator) -> Heard:
        if self.defers:
            return Deferred(features, len(features), self.on_spectrogram.draw(len(features), rng))
        # Normalising before the crop gives it the mean that decoding will see.
        return self.on_spectrogram(self._normalized(features), rng)

    def _normalized(self, features: np.ndarray) -> np.ndarray:
        return normalized(features, self.mode) if self.mode else features


def mixup(heard: Sequence[Heard], alpha: float, rngs: Sequence[Generator]) -> tuple[list[Heard], list[float]]:
    """Blend each item with the one before it (Zhang et al., 2018). Returns the blends and each item's own share."""
    items, shares = list(map(np.asarray, heard)), [rng.beta(alpha, alpha) for rng in rngs]
    blends: list[Heard] = [
        share * item + (1 - share) * np.resize(items[index - 1], item.shape)
        for index, (item, share) in enumerate(zip(items, shares, strict=True))
    ]
    return blends, shares


def random_window(rows: np.ndarray, size: int, rng: Generator) -> np.ndarray:
    first = rng.integers(max(len(rows) - size, 0) + 1)
    return rows[first : first + size]
