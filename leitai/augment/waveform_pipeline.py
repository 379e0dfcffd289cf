"""From a stored item to the input of a network that hears the waveform, (frames, samples of a frame)."""

import math
from dataclasses import replace

import numpy as np
from numpy.random import Generator

from leitai.augment.config import AugmentConfig
from leitai.augment.pipeline import FeaturePipeline, random_window
from leitai.data.feature_store import FeatureStore
from leitai.models.whisper import FRAME_SAMPLES
from leitai.runtime.frontend import Frontend, Normalization, rows_of


class WaveformPipeline(FeaturePipeline):
    def move_to(self, device: object) -> None:
        """Such a network makes its own features."""

    def plain(self, utt: str) -> np.ndarray:
        return self.rows(utt)

    def rows(self, utt: str) -> np.ndarray:
        return rows_of(self.store.waveform(utt), self.frontend.frame_shift)[: self.most_plain_frames]

    def augmented(self, utt: str, rng: Generator, speed: float | None = None) -> np.ndarray:
        return self.from_waveform(self.sound(utt, rng, speed), rng)

    def from_waveform(self, samples: np.ndarray, rng: Generator) -> np.ndarray:
        return self._cropped(rows_of(self.frontend.long_enough(samples), self.frontend.frame_shift), rng)

    @property
    def frames_read(self) -> int:
        """Only what a crop can hold is augmented."""
        fastest = max(self.config.speeds, default=1)
        return (
            math.ceil(self.on_spectrogram.crop_frames * fastest) + 1 if self.config.crop_seconds else self.most_frames
        )

    def _cropped(self, rows: np.ndarray, rng: Generator) -> np.ndarray:
        frames = self.on_spectrogram.crop_frames or len(rows)
        return np.resize(random_window(rows, frames, rng), (frames, rows.shape[1]))


class WhisperPipeline(WaveformPipeline):
    """It gives the stored frames of Whisper, or the waveform where training changes that."""

    def __init__(
        self, store: FeatureStore, frontend: Frontend, config: AugmentConfig, mode: Normalization | None
    ) -> None:
        super().__init__(
            store, replace(frontend, frame_shift_ms=1000 * FRAME_SAMPLES // frontend.sample_rate), config, mode
        )

    def plain(self, utt: str) -> np.ndarray:
        return self.store.features(utt)[: self.most_plain_frames]

    def augmented(self, utt: str, rng: Generator, speed: float | None = None) -> np.ndarray:
        if self.config.needs_waveforms:
            return super().augmented(utt, rng, speed)
        return self._cropped(random_window(self.store.features(utt), self.most_frames, rng), rng)
