"""Keeping restored or separated audio, whose peaks can be higher than its input's, within full scale."""

import numpy as np

CEILING = 32767 / 32768
RELEASE_SECONDS = 1.0  # the gain comes back by a factor of e in this time


class Limiter:
    """It lowers the gain of all channels at once, and leaves all else exactly as it is."""

    def __init__(self, rate: int) -> None:
        self.release, self.excess = 1 / (RELEASE_SECONDS * rate), 0.0

    def __call__(self, samples: np.ndarray) -> np.ndarray:
        peaks = np.abs(samples).max(axis=0)
        if not self.excess and peaks.max() <= CEILING:
            return samples
        released = self.release * np.arange(1, len(peaks) + 1)
        needed = np.log(np.maximum(peaks.astype(np.float64) / CEILING, 1))
        excess = np.maximum(np.maximum.accumulate(needed + released), self.excess) - released
        self.excess = float(excess[-1]) if excess[-1] > 1e-9 else 0.0
        return np.asarray(samples * np.exp(-excess), np.float32)
