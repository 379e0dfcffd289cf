"""Average-linkage clustering of unit vectors by cosine similarity, without holding the matrix of all pairs."""

import numpy as np

BLOCK_ROWS = 128
HISTOGRAM_BINS = 20_000
EM_STEPS = 20


def calibrated_threshold(vectors: np.ndarray) -> float:
    """Where two Gaussians of one variance, fitted to all pairs' similarities, cross (Landini et al., 2022)."""
    shares = _similarity_histogram(vectors)
    values = np.linspace(-1, 1, len(shares))[shares > 0]
    shares = shares[shares > 0]
    if len(values) == 1:
        return -np.inf
    mean = shares @ values
    variance = shares @ (values - mean) ** 2
    weights, means = np.full(2, 0.5), mean + np.sqrt(variance) * np.array([-1, 1])
    for _ in range(EM_STEPS):
        scores = np.log(weights)[:, None] - (values - means[:, None]) ** 2 / (2 * variance)
        owned = shares * np.exp(scores - np.logaddexp(*scores))
        weights = owned.sum(axis=1)
        means = owned @ values / weights
        variance = max((owned * (values - means[:, None]) ** 2).sum(), HISTOGRAM_BINS**-2)
    return float(means.mean() - variance * np.log(weights[0] / weights[1]) / (means[0] - means[1]))


def cluster(vectors: np.ndarray, threshold: float) -> np.ndarray:
    """(items, size) -> a label from 0 for each. Clusters merge while their mean similarity reaches the threshold.

    Two clusters' mean similarity is the product of their mean vectors. A merge never brings a cluster nearer to a
    third, so all pairs that are each other's nearest can merge at once, and the others' nearest stay valid.
    """
    # Equal vectors would tie, and merge one pair a round.
    means, labels, sizes = np.unique(vectors, axis=0, return_inverse=True, return_counts=True)
    nearest, similarity = np.zeros(len(means), np.intp), np.zeros(len(means))
    stale = np.ones(len(means), bool)
    while len(means) > 1:
        indices, outdated = np.arange(len(means)), np.flatnonzero(stale)
        for first in range(0, len(outdated), BLOCK_ROWS):
            rows = outdated[first : first + BLOCK_ROWS]
            block = means[rows] @ means.T
            block[indices[: len(rows)], rows] = -np.inf
            nearest[rows] = block.argmax(axis=1)
            similarity[rows] = block[indices[: len(rows)], nearest[rows]]
        if similarity.max() < threshold:
            break
        growing = np.flatnonzero((nearest[nearest] == indices) & (indices < nearest) & (similarity >= threshold))
        if not len(growing):  # rounding has broken a tie differently for each side
            growing = np.array([similarity.argmax()])
        absorbed = nearest[growing]

        sizes[growing] += sizes[absorbed]
        means[growing] += (means[absorbed] - means[growing]) * (sizes[absorbed] / sizes[growing])[:, None]
        kept, changed = np.ones(len(means), bool), np.zeros(len(means), bool)
        kept[absorbed], changed[absorbed], changed[growing] = False, True, True
        renumbered = kept.cumsum() - 1
        renumbered[absorbed] = renumbered[growing]
        stale = (changed | changed[nearest])[kept]
        means, sizes, similarity = means[kept], sizes[kept], similarity[kept]
        labels, nearest = renumbered[labels], renumbered[nearest[kept]]
    return np.asarray(labels).reshape(-1)


def _similarity_histogram(vectors: np.ndarray) -> np.ndarray:
    """The share of all ordered pairs at each of evenly spaced similarities from -1 to 1."""
    half, vectors = HISTOGRAM_BINS // 2, vectors.astype(np.float32)
    counts = np.zeros(HISTOGRAM_BINS + 1, np.int64)
    for first in range(0, len(vectors), BLOCK_ROWS):
        rows = half * vectors[first : first + BLOCK_ROWS]
        bins = (vectors[first:] @ rows.T + np.float32(half + 0.5)).astype(np.intp)
        counts += np.bincount(bins[:BLOCK_ROWS].ravel(), minlength=len(counts))
        counts += 2 * np.bincount(bins[BLOCK_ROWS:].ravel(), minlength=len(counts))
    return np.asarray(counts / counts.sum())
