"""Spectral clustering of unit vectors, with the count from the largest eigengap (Park et al., 2020)."""

import numpy as np

from leitai.clustering.backend import label_means
from leitai.clustering.counts import k_means, nearest_mean, within_count

# The cost is cubic, so a long recording is clustered from this many evenly spaced windows.
MOST_WINDOWS = 1500
MOST_SPEAKERS = 10  # where the count is free
# Overlapping windows resemble each other whoever speaks, so each needs more neighbours than those.
FEWEST_NEIGHBOURS = 12


def cluster(vectors: np.ndarray, neighbour_share: float, fewest: int = 1, most: int | None = None) -> np.ndarray:
    """(items, size) -> a label from 0 for each. Each item is linked to that share of the others."""
    sample = vectors[:: -(-len(vectors) // MOST_WINDOWS)]
    labels = np.zeros(len(vectors), np.intp)
    if len(sample) > max(fewest, FEWEST_NEIGHBOURS):
        similarities = sample @ sample.T
        neighbours = max(round(neighbour_share * len(sample)), FEWEST_NEIGHBOURS)
        links = (similarities >= np.partition(similarities, -neighbours, axis=1)[:, -neighbours, None]) / 2
        links = links + links.T
        values, axes = np.linalg.eigh(np.diag(links.sum(axis=1)) - links)
        count = fewest + int(np.diff(values)[fewest - 1 : most or max(MOST_SPEAKERS, fewest)].argmax())
        points = axes[:, :count]
        found = k_means(points, within_count(np.zeros(len(points), np.intp), points, count, count))
        labels = found if len(sample) == len(vectors) else nearest_mean(vectors, label_means(sample, found)[1])
    return within_count(labels, vectors, fewest, most)
