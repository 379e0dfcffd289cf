"""Stretches of time, as the diarization scorers handle them. An array of spans has the shape (spans, 2)."""

from collections.abc import Iterable, Sequence

import numpy as np

Span = tuple[float, float]  # start and end, in seconds
Segment = tuple[float, float, str]  # start, end and speaker


def by_speaker(segments: Iterable[Segment]) -> dict[str, np.ndarray]:
    """In order of first appearance. Starts and ends are sorted apart, which leaves the time covered as it was."""
    times: dict[str, list[float]] = {}
    for start, end, speaker in segments:
        times.setdefault(speaker, []).extend((start, end))
    return {speaker: np.sort(np.reshape(values, (-1, 2)), axis=0) for speaker, values in times.items()}


def joined(parts: Iterable[np.ndarray]) -> np.ndarray:
    return np.concatenate([np.empty((0, 2)), *parts])


def united(spans: np.ndarray) -> np.ndarray:
    """Spans that overlap become one. Spans that only touch stay apart."""
    starts, ends = np.sort(spans, axis=0).T
    apart = starts[1:] >= ends[:-1]
    return np.column_stack([np.append(starts[:1], starts[1:][apart]), np.append(ends[:-1][apart], ends[-1:])])


def runs(mask: np.ndarray) -> np.ndarray:
    """The first index of each stretch that is true, and the index after its last."""
    return np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2)


def meeting_pairs(first: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The indices, into each, of all pairs that overlap. Both columns of `second` are sorted."""
    lowest = np.searchsorted(second[:, 1], first[:, 0], side="right")
    counts = np.maximum(np.searchsorted(second[:, 0], first[:, 1]) - lowest, 0)
    in_first, earlier_pairs = np.arange(len(first)).repeat(counts), counts.cumsum() - counts
    return in_first, np.arange(len(in_first)) + (lowest - earlier_pairs)[in_first]


def common(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Row by row, the span that both cover."""
    return np.column_stack([np.maximum(first[:, 0], second[:, 0]), np.minimum(first[:, 1], second[:, 1])])


def lengths(spans: np.ndarray) -> np.ndarray:
    return np.asarray(spans[:, 1] - spans[:, 0])


class Pieces:
    """Time cut at every boundary of the given spans, so that nothing changes within a piece."""

    def __init__(self, parts: Iterable[np.ndarray]) -> None:
        edges = np.unique(joined(parts))
        self.starts, self.lengths = edges[:-1], np.diff(edges)

    def depth(self, spans: np.ndarray) -> np.ndarray:
        """How many of the spans cover each piece."""
        begun, ended = (np.searchsorted(np.sort(times), self.starts, side="right") for times in spans.T)
        return np.asarray(begun - ended)

    def activity(self, speakers: Sequence[np.ndarray]) -> np.ndarray:
        """(speakers, pieces), true where one speaks."""
        return np.array([self.depth(spans) > 0 for spans in speakers], bool).reshape(len(speakers), len(self.starts))
