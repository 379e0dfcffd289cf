"""Spans of frames to embed, (windows, 2), in order of time. None crosses the end of a region of speech."""

import numpy as np

from leitai.metrics.timeline import joined

SHORTEST_WINDOW_FRAMES = 10


def sliding_windows(regions: np.ndarray, size: int, step: int) -> np.ndarray:
    """As in VBx: whole windows while they fit, then one to the region's end."""
    parts, step = [], min(step, size)
    for first, last in regions.tolist():
        starts = first + step * np.arange(max(-((size - last + first) // step), 0) + 1)
        windows = np.column_stack([starts, np.minimum(starts + size, last)])
        parts.append(windows[: len(starts) - (len(starts) > 1 and last - starts[-1] < SHORTEST_WINDOW_FRAMES)])
    return joined(parts).astype(np.int64)


def centred_windows(regions: np.ndarray, size: int, step: int) -> np.ndarray:
    """One around each step, cut at the region's ends. With a size of one step, they tile the regions."""
    counts = -((regions[:, 0] - regions[:, 1]) // step)
    own = regions.repeat(counts, axis=0)
    starts = own[:, 0] + step * (np.arange(len(own)) - (counts.cumsum() - counts).repeat(counts)) - (size - step) // 2
    return np.column_stack([np.maximum(starts, own[:, 0]), np.minimum(starts + size, own[:, 1])])
