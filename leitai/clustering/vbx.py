"""VBx (Landini et al., 2022): agglomerative clustering of a recording's embeddings, refined by the VB-HMM."""

import numpy as np

from leitai.clustering import ahc
from leitai.clustering.backend import Backend
from leitai.clustering.counts import largest_clusters, within_count
from leitai.clustering.vb_hmm import VbSettings, refine
from leitai.metrics.timeline import Segment

THRESHOLD_BIAS = -0.015
# Windows times initial clusters. The VB-HMM holds a dozen arrays of this size.
MOST_POSTERIORS = 3_000_000


def label_windows(
    embeddings: np.ndarray,
    backend: Backend,
    settings: VbSettings | None,
    bias: float = THRESHOLD_BIAS,
    fewest: int = 1,
    most: int | None = None,
) -> np.ndarray:
    """(windows, size), in order of time -> a speaker's number for each. Without settings, the VB-HMM is left out.

    The count is first found freely. If it is out of bounds, clusters are merged or split and then refined again.
    """
    if not len(embeddings):
        return np.zeros(0, np.intp)
    vectors = backend.unit_vectors(embeddings)
    labels = ahc.cluster(vectors, ahc.calibrated_threshold(vectors) + bias)
    if not settings:
        return within_count(labels, vectors, fewest, most)
    features = backend.whitened(vectors)
    labels = largest_clusters(labels, vectors, max(MOST_POSTERIORS // len(labels), fewest))
    labels = refine(features, backend.between, labels, settings)[0].argmax(axis=1)
    if fewest <= len(set(labels)) <= (most or len(labels)):
        return labels
    labels = within_count(labels, vectors, fewest, most)
    refined = refine(features, backend.between, labels, settings)[0].argmax(axis=1)
    return refined if len(set(refined)) >= fewest else labels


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
