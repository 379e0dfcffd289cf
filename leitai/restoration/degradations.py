"""The steps of the CCF AATC 2025 degradation chain, on mono samples."""

import numpy as np
import scipy
import scipy.fft
import soxr

from leitai.runtime.frontend import fitted

EARLY_SECONDS = (0.001, 0.005)  # what the target keeps of a room's response, before and after its peak
REVERBERANT_PEAK = 0.5
ACTIVITY_HOP, ACTIVE_SHARE = 512, 0.01
# soxr's two qualities stand for the official chain's two Kaiser windows.
BAND_LIMITERS = ("HQ", "LQ", "fft", "polyphase")


def reverberate(speech: np.ndarray, response: np.ndarray, rate: int) -> tuple[np.ndarray, np.ndarray]:
    """The speech in the room, and its direct sound, which is the target."""
    peak, length = int(np.abs(response).argmax()), len(speech)
    first, last = max(peak - int(EARLY_SECONDS[0] * rate), 0), peak + int(EARLY_SECONDS[1] * rate)
    wet = scipy.signal.fftconvolve(speech, response)[first : first + length]
    early = scipy.signal.oaconvolve(speech, response[first:last])[:length]
    scale = REVERBERANT_PEAK / max(float(np.abs(wet).max()), 1e-10)
    return wet * scale, early * scale


def band_limited(samples: np.ndarray, rate: int, low_rate: int, method: str) -> np.ndarray:
    """Resampled to `low_rate` and back."""
    if method == "fft":
        size = scipy.fft.next_fast_len(len(samples), real=True)
        limited = scipy.fft.irfft(scipy.fft.rfft(samples, size)[: size * low_rate // (2 * rate) + 1], size)
    elif method == "polyphase":
        limited = scipy.signal.resample_poly(scipy.signal.resample_poly(samples, low_rate, rate), rate, low_rate)
    else:
        limited = soxr.resample(soxr.resample(samples, rate, low_rate, method), low_rate, rate, method)
    return fitted(limited, len(samples))


def active_power(samples: np.ndarray) -> float:
    """The mean square outside pauses. A frame is two hops long, and decides for the first."""
    hops = max(-(-len(samples) // ACTIVITY_HOP), 2)
    energies = np.square(fitted(samples, hops * ACTIVITY_HOP)).reshape(hops, -1).sum(axis=1, dtype=np.float64)
    frames = energies[:-1] + energies[1:]
    active = frames > ACTIVE_SHARE * frames.mean()
    active = np.append(active, active[-1])
    counts = np.clip(len(samples) - ACTIVITY_HOP * np.arange(hops), 0, ACTIVITY_HOP)
    return float(energies[active].sum() / max(counts[active].sum(), 1))


def with_noise(speech: np.ndarray, noise: np.ndarray, snr_db: float) -> np.ndarray:
    gain = 10 ** (-snr_db / 20) * (active_power(speech) / max(active_power(noise), 1e-10)) ** 0.5
    return np.asarray(speech + float(gain) * noise)
