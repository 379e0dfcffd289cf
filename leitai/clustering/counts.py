"""Holding a clustering to a known or bounded number of speakers."""

import numpy as np

from leitai.clustering.backend import label_means

# Beyond these, clusters are outliers, and join their nearest without a search over pairs.
MOST_COMPARED = 200
LLOYD_STEPS = 20


def within_count(labels: np.ndarray, vectors: np.ndarray, fewest: int, most: int | None) -> np.ndarray:
    """Merge or split, whichever changes the scatter least, until the count fits or no cluster can be split."""
    labels = np.unique(labels, return_inverse=True)[1]
    if most and labels.max() >= most:
        labels = _merged(largest_clusters(labels, vectors, max(MOST_COMPARED, most)), vectors, most)
    while labels.max() + 1 < fewest:
        scatter = np.bincount(labels, np.square(vectors - label_means(vectors, labels)[1][labels]).sum(axis=1))
        members = np.flatnonzero(labels == scatter.argmax())
        centred = vectors[members] - vectors[members].mean(axis=0)
        halves = k_means(centred, (centred @ np.linalg.eigh(centred.T @ centred)[1][:, -1] > 0).astype(np.intp))
        if not halves.any():
            break
        labels[members[halves > 0]] = labels.max() + 1
    return labels


def largest_clusters(labels: np.ndarray, vectors: np.ndarray, count: int) -> np.ndarray:
    """Each of the other clusters joins the nearest of these."""
    if labels.max() < count:
        return labels
    sizes, means = label_means(vectors, labels)
    return np.unique(
        nearest_mean(means, means[np.argsort(-sizes, kind="stable")[:count]])[labels], return_inverse=True
    )[1]


def k_means(vectors: np.ndarray, labels: np.ndarray) -> np.ndarray:
    for _ in range(LLOYD_STEPS):
        labels = np.unique(labels, return_inverse=True)[1]
        labels, before = nearest_mean(vectors, label_means(vectors, labels)[1]), labels
        if (labels == before).all():
            break
    return np.unique(labels, return_inverse=True)[1]


def nearest_mean(vectors: np.ndarray, means: np.ndarray) -> np.ndarray:
    return np.asarray((vectors @ means.T - np.square(means).sum(axis=1) / 2).argmax(axis=1))


def _merged(labels: np.ndarray, vectors: np.ndarray, count: int) -> np.ndarray:
    """By Ward's criterion, under which a handful of outliers does not outlast a real speaker."""
    sizes, means = label_means(vectors, labels)
    owners = np.arange(len(sizes))
    while len(sizes) > count:
        squares = np.square(means).sum(axis=1)
        costs = (squares[:, None] + squares - 2 * means @ means.T) / (1 / sizes[:, None] + 1 / sizes)
        np.fill_diagonal(costs, np.inf)
        kept, gone = sorted(divmod(int(costs.argmin()), len(sizes)))
        sizes[kept] += sizes[gone]
        means[kept] += (means[gone] - means[kept]) * sizes[gone] / sizes[kept]
        sizes, means = np.delete(sizes, gone), np.delete(means, gone, axis=0)
        owners = np.where(owners == gone, kept, owners - (owners > gone))
    return np.asarray(owners[labels])
