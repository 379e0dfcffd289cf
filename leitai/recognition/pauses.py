"""Cutting audio of any length at its pauses, while it is decoded."""

from collections.abc import Iterable, Iterator

import numpy as np

HOP_SECONDS = 0.01
# A short and a long window together: the cut falls into the quietest moment of the longest pause.
WINDOW_HOPS = (15, 61)
EARLIEST_SHARE = 0.3


def pieces(blocks: Iterable[np.ndarray], rate: int, longest_seconds: float) -> Iterator[tuple[float, np.ndarray]]:
    """Each piece's start in seconds, and its samples. Together they are the whole."""
    most, done, waiting = round(longest_seconds * rate), 0, np.zeros(0, np.float32)
    for block in blocks:
        waiting = np.concatenate([waiting, block])
        while len(waiting) > most:
            cut = _quietest(waiting[:most], round(HOP_SECONDS * rate))
            yield done / rate, waiting[:cut]
            done, waiting = done + cut, waiting[cut:]
    yield done / rate, waiting


def _quietest(samples: np.ndarray, hop: int) -> int:
    power = samples[: len(samples) // hop * hop].reshape(-1, hop).var(axis=1) + 1e-9
    levels = sum(np.log(np.convolve(np.pad(power, size // 2, "edge"), np.ones(size), "valid")) for size in WINDOW_HOPS)
    first, last = round(EARLIEST_SHARE * len(power)), len(power) - WINDOW_HOPS[-1] // 2
    return int(first + np.argmin(np.asarray(levels)[first:last])) * hop
