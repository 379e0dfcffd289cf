"""What the challenge asks to be declared of a model, measured on its export."""

import time

import numpy as np

from leitai.runtime.framing import SAMPLE_RATE
from leitai.runtime.restorer import Restorer

TIMED_SECONDS, CAUSALITY_TRIALS = 5, 4


def frame_times_ms(restorer: Restorer, samples: np.ndarray) -> np.ndarray:
    """From each hop's samples in to its samples out, once the stream has started."""
    hop, stream, times = restorer.card["hop"], restorer.network.stream(1), []
    for block in np.resize(samples, (TIMED_SECONDS * SAMPLE_RATE // hop + 3, 1, hop)):
        started = time.perf_counter()
        stream(block, False)
        times.append(1000 * (time.perf_counter() - started))
    return np.array(times[2:])


def look_ahead_ms(restorer: Restorer, samples: np.ndarray) -> float:
    """Replace the input from some point on by noise: how long before that point does the output first change?"""
    rng, samples, reach = np.random.default_rng(0), np.resize(samples, 2 * SAMPLE_RATE), 0
    before = restorer(samples[None], SAMPLE_RATE)[0]
    for point in rng.integers(SAMPLE_RATE, 3 * SAMPLE_RATE // 2, CAUSALITY_TRIALS):
        changed = np.concatenate([samples[:point], rng.normal(0, 0.1, len(samples) - point)], dtype=np.float32)
        differing = np.flatnonzero(restorer(changed[None], SAMPLE_RATE)[0] != before)
        reach = max(reach, int(point - differing.min(initial=point)))
    return 1000 * reach / SAMPLE_RATE
