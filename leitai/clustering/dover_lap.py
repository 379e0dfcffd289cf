"""DOVER-Lap (Raj et al., 2021): several systems' segments become one, by a weighted vote that allows overlap."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import linear_sum_assignment

from leitai.metrics.timeline import Pieces, Segment, by_speaker, runs

RANK_EXPONENT = -0.1


def dover_lap(hypotheses: Sequence[Sequence[Segment]]) -> list[Segment]:
    """Systems rank by how well they agree with the others. In that order, each is mapped onto the votes so far."""
    systems = [list(by_speaker(segments).values()) for segments in hypotheses]
    pieces = Pieces(spans for speakers in systems for spans in speakers)
    activities = [pieces.activity(speakers) for speakers in systems]
    disagreements = [sum(_disagreement(own, other, pieces.lengths) for other in activities) for own in activities]
    weights = np.arange(1, len(systems) + 1) ** RANK_EXPONENT

    votes = np.zeros((0, len(pieces.starts)))
    for index, weight in zip(np.argsort(disagreements, kind="stable"), weights / weights.sum(), strict=True):
        own, known, _ = _matches(activities[index], votes, pieces.lengths)
        votes[known] += weight * activities[index][own]
        votes = np.concatenate([votes, weight * np.delete(activities[index], own, axis=0)])

    # A piece gets the weighted mean number of speakers, and they are those with the most votes.
    ranks = np.argsort(np.argsort(-votes, axis=0, kind="stable"), axis=0)
    ends = pieces.starts + pieces.lengths
    return sorted(
        (float(pieces.starts[first]), float(ends[last - 1]), str(speaker + 1))
        for speaker, chosen in enumerate(ranks < np.floor(votes.sum(axis=0) + 0.5))
        for first, last in runs(chosen)
    )


def _matches(first: np.ndarray, second: np.ndarray, lengths: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
    """The rows of each that are one speaker, and the time that they share."""
    shared = (first * lengths) @ second.T
    rows, columns = linear_sum_assignment(-shared)
    meeting = shared[rows, columns] > 0
    return rows[meeting], columns[meeting], float(shared[rows, columns].sum())


def _disagreement(first: np.ndarray, second: np.ndarray, lengths: np.ndarray) -> float:
    """DER's error time."""
    return float(np.maximum(first.sum(axis=0), second.sum(axis=0)) @ lengths) - _matches(first, second, lengths)[2]
