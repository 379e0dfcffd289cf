"""The separation challenge's constants, and the short-time spectra of whole clips."""

import numpy as np

SAMPLE_RATE = 16000
SOURCES = 4
SPACING_METRES = 0.028
SPACING_SECONDS = SPACING_METRES / 343  # the longest that sound takes from one microphone to the other


def sine_window(size: int) -> np.ndarray:
    return np.sin(np.pi * (np.arange(size) + 0.5) / size).astype(np.float32)


def spectra_of(samples: np.ndarray, window: int) -> np.ndarray:
    """(..., time) -> (..., frames, bins), complex. Frames overlap by half."""
    hop = window // 2
    padded = np.pad(samples, [(0, 0)] * (samples.ndim - 1) + [(hop, window - 1)])
    frames = np.lib.stride_tricks.sliding_window_view(padded, window, axis=-1)[..., ::hop, :]
    return np.fft.rfft(frames * sine_window(window)).astype(np.complex64, copy=False)


def samples_of(spectra: np.ndarray, length: int) -> np.ndarray:
    frames = np.fft.irfft(spectra).astype(np.float32, copy=False)
    heads, tails = np.split(frames * sine_window(frames.shape[-1]), 2, axis=-1)
    return np.asarray((heads[..., 1:, :] + tails[..., :-1, :]).reshape(*frames.shape[:-2], -1)[..., :length])
