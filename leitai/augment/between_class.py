"""Between-class learning (Tokozume et al., 2018): two classes' sounds are mixed, and their ratio is the target."""

import numpy as np

from leitai.augment.config import AugmentConfig, Probability

LOUDNESS_SECONDS = 0.128


class BetweenClassAugmentConfig(AugmentConfig):
    between_class: Probability = 0.0

    @property
    def needs_waveforms(self) -> bool:
        return self.changes_waveforms or bool(self.between_class)


def mixed(own: np.ndarray, other: np.ndarray, share: float, sample_rate: int) -> np.ndarray:
    """Equation 2. The ratio is of loudness, whatever the two recordings' levels."""
    weights = np.array([share / loudness(own, sample_rate), (1 - share) / loudness(other, sample_rate)])
    weights /= np.linalg.norm(weights)
    return np.asarray(weights[0] * own + weights[1] * other, np.float32)


def loudness(samples: np.ndarray, sample_rate: int) -> float:
    """The A-weighted amplitude of the loudest window."""
    size = min(round(LOUDNESS_SECONDS * sample_rate), len(samples))
    windows = np.lib.stride_tricks.sliding_window_view(samples, size)[:: max(size // 2, 1)]
    spectra = np.abs(np.fft.rfft(windows * np.hanning(size).astype(np.float32)))
    f = np.fft.rfftfreq(size, 1 / sample_rate) ** 2
    weighting = 12194**2 * f**2 / ((f + 20.6**2) * (f + 12194**2) * np.sqrt((f + 107.7**2) * (f + 737.9**2)))
    return max(float(np.linalg.norm(spectra * weighting, axis=1).max()), 1e-6)
