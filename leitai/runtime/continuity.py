"""Joining the separated pieces of a long recording, so that a source stays on its output."""

import itertools

import numpy as np

from .spectra import SOURCES

ORDERS = np.array(list(itertools.permutations(range(SOURCES))))
# An output with less than this share of an overlap's energy says little of which source it is.
FAINT_SHARE = 0.01
LIKENESS_WEIGHT = 1.0
TIMBRE_FRAME_SECONDS, TIMBRE_BINS, TIMBRE_POWER = 0.064, 256, 0.25
MEMORY = 0.9  # the share of an output's past that is kept from piece to piece


class Joiner:
    """Outputs are matched where pieces overlap and, for a source that pauses there, by their long-term spectra."""

    def __init__(self, rate: int, overlap: int) -> None:
        self.frame, self.overlap = round(TIMBRE_FRAME_SECONDS * rate), overlap
        self.tail: np.ndarray | None = None
        self.heard = np.zeros((SOURCES, TIMBRE_BINS))

    def __call__(self, piece: np.ndarray, last: bool) -> np.ndarray:
        """(sources, time), which starts with the previous piece's last `overlap` samples -> those that are final."""
        if self.tail is None and last:
            return piece
        powers = self._powers(piece)
        if self.tail is not None:
            scores = _agreement(self.tail, piece[:, : self.overlap]) + LIKENESS_WEIGHT * _likeness(self.heard, powers)
            order = ORDERS[scores[np.arange(SOURCES), ORDERS].sum(axis=1).argmax()]
            piece, powers = piece[order], powers[order]
            rising = np.linspace(0, 1, self.overlap, dtype=np.float32)
            piece[:, : self.overlap] = self.tail + rising * (piece[:, : self.overlap] - self.tail)
        self.heard, self.tail = MEMORY * self.heard + powers, piece[:, -self.overlap :]
        return piece if last else piece[:, : -self.overlap]

    def _powers(self, piece: np.ndarray) -> np.ndarray:
        frames = piece[:, : piece.shape[1] // self.frame * self.frame].reshape(SOURCES, -1, self.frame)
        spectra = np.fft.rfft(frames * np.hanning(self.frame).astype(np.float32), max(self.frame, 2 * TIMBRE_BINS))
        return np.asarray(np.square(np.abs(spectra[..., :TIMBRE_BINS])).sum(axis=1))


def _agreement(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """Correlations, which shrink for faint outputs."""
    energies = [np.square(each, dtype=np.float64).sum(axis=1) for each in (before, after)]
    floor = FAINT_SHARE * energies[0].sum() + 1e-20
    return np.asarray(before @ after.T / np.sqrt(np.outer(energies[0] + floor, energies[1] + floor)))


def _likeness(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    def shapes(powers: np.ndarray) -> np.ndarray:
        roots = powers**TIMBRE_POWER
        roots = roots - roots.mean(axis=1, keepdims=True)
        return np.asarray(roots / (np.linalg.norm(roots, axis=1, keepdims=True) + 1e-20))

    return np.asarray(shapes(before) @ shapes(after).T)
