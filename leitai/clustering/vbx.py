"""VBx (Landini et al., 2022): agglomerative clustering of a recording's embeddings, refined by the VB-HMM."""

from dataclasses import dataclass

import numpy as np

from leitai.clustering import ahc
from leitai.clustering.vb_hmm import VbSettings, refine
from leitai.metrics.timeline import Segment

THRESHOLD_BIAS = -0.015


@dataclass(frozen=True)
class Backend:
    """LDA between two length normalisations, then a PLDA that whitens the variation within a speaker."""

    embedding_mean: np.ndarray
    lda: np.ndarray  # (embedding size, size)
    lda_mean: np.ndarray
    plda_mean: np.ndarray
    plda_transform: np.ndarray  # a row for each output
    between: np.ndarray  # the outputs' variances across speakers

    def unit_vectors(self, embeddings: np.ndarray) -> np.ndarray:
        return _unit(_unit(embeddings - self.embedding_mean) @ self.lda - self.lda_mean)

    def whitened(self, unit_vectors: np.ndarray) -> np.ndarray:
        return np.asarray((unit_vectors - self.plda_mean) @ self.plda_transform.T)


def label_windows(
    embeddings: np.ndarray, backend: Backend, settings: VbSettings | None, bias: float = THRESHOLD_BIAS
) -> np.ndarray:
    """(windows, size), in order of time -> a speaker's number for each. Without settings, the VB-HMM is left out."""
    if not len(embeddings):
        return np.zeros(0, np.intp)
    vectors = backend.unit_vectors(embeddings.astype(np.float64))
    labels = ahc.cluster(vectors, ahc.calibrated_threshold(vectors) + bias)
    if settings:
        labels = refine(backend.whitened(vectors), backend.between, labels, settings)[0].argmax(axis=1)
    return labels


def as_segments(windows: np.ndarray, labels: np.ndarray) -> list[Segment]:
    """Join a speaker's windows (start, end) that meet. Where two speakers' windows overlap, each gets half."""
    if not len(windows):
        return []
    meeting = (windows[1:, 0] < windows[:-1, 1]) | np.isclose(windows[:-1, 1], windows[1:, 0])
    firsts = np.flatnonzero(np.append(True, ~meeting | (labels[1:] != labels[:-1])))
    starts, ends = windows[firsts, 0], windows[np.append(firsts[1:], len(windows)) - 1, 1]
    middles = (ends[:-1] + starts[1:]) / 2
    starts[1:], ends[:-1] = np.maximum(starts[1:], middles), np.minimum(ends[:-1], middles)
    return list(zip(starts.tolist(), ends.tolist(), map(str, labels[firsts] + 1), strict=True))


def _unit(vectors: np.ndarray) -> np.ndarray:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=1, keepdims=True))
