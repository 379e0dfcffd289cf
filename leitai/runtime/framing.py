"""The short-time spectra that a restorer works on. Frames overlap by half, under a sine window."""

import numpy as np

from .spectra import sine_window

SAMPLE_RATE = 44100
HOP = 512
WINDOW = 2 * HOP
BINS = HOP + 1
SINE = sine_window(WINDOW)
# This inaudible trace of the rectified signal gives an empty band a phase that is in step with the voice.
RECTIFIED_SHARE = 0.002


class Framer:
    """Samples to spectra and back, as they come. What comes back lags by one hop."""

    def __init__(self, channels: int) -> None:
        self.waiting = np.zeros((channels, HOP), np.float32)
        self.overlap = np.zeros((1, channels, HOP), np.float32)

    def spectra(self, samples: np.ndarray) -> np.ndarray:
        """(channels, time) -> (frames, channels, bins, 2), for the frames that these samples complete."""
        joined = np.concatenate([self.waiting, samples + RECTIFIED_SHARE * np.abs(samples)], axis=1)
        whole = joined.shape[1] // HOP * HOP
        hops, self.waiting = joined[:, :whole].reshape(len(joined), -1, HOP).swapaxes(0, 1), joined[:, whole - HOP :]
        frames = np.concatenate([hops[:-1], hops[1:]], axis=2) * SINE
        return np.ascontiguousarray(np.fft.rfft(frames), np.complex64)[..., None].view(np.float32)

    def samples(self, spectra: np.ndarray) -> np.ndarray:
        frames = np.fft.irfft(spectra.view(np.complex64)[..., 0]).astype(np.float32, copy=False) * SINE
        tails = np.concatenate([self.overlap, frames[..., HOP:]])
        self.overlap = tails[-1:]
        return np.asarray((frames[..., :HOP] + tails[:-1]).swapaxes(0, 1).reshape(frames.shape[1], -1))
