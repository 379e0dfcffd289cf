"""Separation without training: FastMNMF2 (Sekiguchi et al., 2020), which takes more sources than microphones."""

import threading

import numpy as np

from .frontend import fitted
from .spectra import SOURCES, samples_of, spectra_of

# The library draws its starting point from numpy's global generator.
_SEEDED = threading.Lock()
# A trace of noise keeps the covariances of silence, and of channels that are nearly alike, invertible.
NOISE_LEVEL, FEWEST_FRAMES = 1e-3, 8


def separate_by_nmf(samples: np.ndarray, window: int, components: int, iterations: int) -> np.ndarray:
    """(microphones, time) at a level of 1 -> (sources, time). With one microphone, it is plain NMF."""
    from pyroomacoustics.bss import fastmnmf2

    padded = fitted(samples, max(samples.shape[1], FEWEST_FRAMES * window))
    noise = NOISE_LEVEL * np.random.default_rng(0).standard_normal(padded.shape)
    spectra = spectra_of(padded + noise, window).transpose(1, 2, 0).astype(np.complex128)
    with _SEEDED:
        before = np.random.get_state()
        np.random.seed(0)
        found = fastmnmf2(spectra, SOURCES, iterations, components)
        np.random.set_state(before)
    return samples_of(found.transpose(2, 0, 1), samples.shape[1])
