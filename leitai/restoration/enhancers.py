"""Weak enhancers, whose artefacts stand for those of other people's systems."""

import numpy as np
import scipy
import scipy.ndimage
from numpy.random import Generator

from leitai.runtime.frontend import fitted, resample

# Most published enhancers work at 16 kHz.
RATES = (16000, 16000, 44100)
FRAME_SECONDS = (0.02, 0.032, 0.064)


def badly_enhanced(noisy: np.ndarray, clean: np.ndarray, rate: int, rng: Generator) -> np.ndarray:
    own_rate = int(rng.choice(RATES))
    size = 2 * round(rng.choice(FRAME_SECONDS) * own_rate / 2)
    signals = np.stack([resample(each, rate, own_rate) for each in (noisy, clean)])
    mixture, speech = scipy.signal.stft(np.pad(signals, ((0, 0), (0, size))), nperseg=size)[2]
    gains = _subtraction(mixture, rng) if rng.random() < 0.5 else _unsure_mask(mixture, speech, rng)
    enhanced = scipy.signal.istft(mixture * np.maximum(gains, 10 ** (rng.uniform(-35, -12) / 20)))[1]
    return fitted(resample(enhanced.astype(np.float32), own_rate, rate), len(noisy))


def _subtraction(mixture: np.ndarray, rng: Generator) -> np.ndarray:
    """Spectral subtraction (Berouti et al., 1979), which leaves musical noise."""
    power = np.abs(mixture) ** 2 + 1e-20
    noise = np.percentile(power, 30, axis=1, keepdims=True) * rng.uniform(3, 10)
    return np.asarray(np.sqrt(np.maximum(1 - noise / power, 0)))


def _unsure_mask(mixture: np.ndarray, speech: np.ndarray, rng: Generator) -> np.ndarray:
    """The ideal mask as a small network would guess it: blurred, and wrong in patches, which leaves holes."""
    blur = (int(rng.integers(1, 8)), int(rng.integers(1, 4)))
    wanted, unwanted = (scipy.ndimage.uniform_filter(np.abs(each), blur) for each in (speech, mixture - speech))
    errors = scipy.ndimage.uniform_filter(rng.standard_normal(mixture.shape, dtype=np.float32), (9, 5))
    odds = np.abs(wanted) / (np.abs(unwanted) + 1e-10) * 10 ** (errors / errors.std() * rng.uniform(4, 12) / 20)
    return np.asarray((odds / (1 + odds)) ** rng.uniform(1, 2))
