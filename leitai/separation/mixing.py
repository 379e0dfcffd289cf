"""From four dry tracks to a mixture and its targets, at 16 kHz."""

from collections.abc import Sequence

import numpy as np
import scipy.fft

from leitai.runtime.spectra import SAMPLE_RATE, SPACING_SECONDS

EPSILON = 1e-8
LOWERED_PEAK = 0.9


def official_sources(
    tracks: np.ndarray, response: np.ndarray, reverberated: Sequence[bool], ratios_db: Sequence[float]
) -> np.ndarray:
    """The mono recipe of CCF AATC 2025: (sources, time) -> the same. The draws are for all tracks but the first."""
    sources, wet = tracks.copy(), 1 + np.flatnonzero(reverberated)
    if len(wet):
        sources[wet] = convolved(tracks[wet], response / np.linalg.norm(response))
    return balanced(sources[:, None], ratios_db)[:, 0]


def balanced(images: np.ndarray, ratios_db: Sequence[float]) -> np.ndarray:
    """(sources, microphones, time). At the first microphone, source 1 is this much stronger than each of the others."""
    energies = np.einsum("st,st->s", images[:, 0], images[:, 0])
    gains = np.sqrt(energies[0] / 10 ** (np.asarray(ratios_db) / 10) / (energies[1:] + EPSILON))
    return np.asarray(images * np.array([1, *gains], np.float32)[:, None, None])


def within_full_scale(mixture: np.ndarray, sources: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    peak = float(np.abs(mixture).max())
    return (mixture * (LOWERED_PEAK / peak), sources * (LOWERED_PEAK / peak)) if peak > 1 else (mixture, sources)


def convolved(samples: np.ndarray, responses: np.ndarray) -> np.ndarray:
    """Along the last axis. The length stays, and so does the responses' delay."""
    length = samples.shape[-1]
    size = scipy.fft.next_fast_len(length + responses.shape[-1], real=True)
    return np.asarray(scipy.fft.irfft(scipy.fft.rfft(samples, size) * scipy.fft.rfft(responses, size), size))[
        ..., :length
    ]


def diffuse_pair(first: np.ndarray, other: np.ndarray) -> np.ndarray:
    """Two unrelated noises become what the two microphones hear of noise from all sides (Habets et al., 2008)."""
    coherence = np.sinc(2 * scipy.fft.rfftfreq(len(first), 1 / SAMPLE_RATE) * SPACING_SECONDS).astype(np.float32)
    second = coherence * scipy.fft.rfft(first) + np.sqrt(1 - coherence**2) * scipy.fft.rfft(other)
    return np.stack([first, scipy.fft.irfft(second, len(first))])
