"""The diarization error rate as NIST's md-eval computes it under dscore, and dscore's Jaccard error rate."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment

from leitai.metrics.timeline import Pieces, Segment, Span, by_speaker, common, joined, lengths, meeting_pairs, united

JER_FRAME_SECONDS = 0.01


class ErrorSeconds(NamedTuple):
    scored: float
    miss: float
    false_alarm: float
    confusion: float


class ScoredRecording:
    def __init__(
        self, reference: Sequence[Segment], hypothesis: Sequence[Segment], region: Sequence[Span] | None = None
    ) -> None:
        """Without a region, all is scored from the first segment of either side to the last."""
        sides = [by_speaker(side) for side in (reference, hypothesis)]
        everything = joined(spans for side in sides for spans in side.values())
        self.region = united(np.array(region or [(everything.min(), everything.max())]))
        self.reference, self.hypothesis = (self._within_region(side) for side in sides)

    def error_seconds(self, collar: float = 0.0, ignore_overlap: bool = False) -> ErrorSeconds:
        """The collar extends to each side of a reference boundary."""
        reference, hypothesis = (list(map(_in_milliseconds, side)) for side in (self.reference, self.hypothesis))
        region = _milliseconds(self.region)
        collars = joined(reference).reshape(-1, 1) + np.array([-1000 * collar, 1000 * collar])
        pieces = Pieces([*reference, *hypothesis, region, collars])
        true, found = pieces.activity(reference), pieces.activity(hypothesis)

        # Speakers are mapped before collars and overlap are taken out.
        weights = pieces.lengths * (pieces.depth(region) > 0)
        rows, columns = linear_sum_assignment((true * weights) @ found.T, maximize=True)
        weights *= pieces.depth(collars) == 0
        if ignore_overlap:
            weights *= pieces.depth(joined(reference)) < 2

        speaking, heard, right = true.sum(axis=0), found.sum(axis=0), (true[rows] & found[columns]).sum(axis=0)
        both = np.minimum(speaking, heard)
        counts = (speaking, speaking - both, heard - both, both - right)
        return ErrorSeconds(*(float(weights @ count) / 1000 for count in counts))

    def jaccard_errors(self) -> list[float]:
        """For each reference speaker, from 0 to 1."""
        frame_count = int(self.region.max() / JER_FRAME_SECONDS)
        reference, hypothesis = (
            [np.minimum(_frames_before(spans), frame_count) for spans in side]
            for side in (self.reference, self.hypothesis)
        )
        pieces = Pieces([*reference, *hypothesis])
        true, found = pieces.activity(reference), pieces.activity(hypothesis)
        shared = (true * pieces.lengths) @ found.T
        either = (true @ pieces.lengths)[:, None] + found @ pieces.lengths - shared
        costs, errors = 1 - shared / np.maximum(either, 1), np.ones(len(reference))
        rows, columns = linear_sum_assignment(costs)
        errors[rows] = costs[rows, columns]
        return list(map(float, errors))

    def _within_region(self, speakers: dict[str, np.ndarray]) -> list[np.ndarray]:
        kept = []
        for _, spans in sorted(speakers.items()):
            in_spans, in_region = meeting_pairs(spans := united(spans), self.region)
            cut = common(spans[in_spans], self.region[in_region])
            if len(cut := cut[lengths(cut) > 0]):
                kept.append(cut)
        return kept


def _in_milliseconds(spans: np.ndarray) -> np.ndarray:
    """The start and the duration are rounded, not the end."""
    return _milliseconds(np.column_stack([spans[:, 0], lengths(spans)])).cumsum(axis=1)


def _milliseconds(seconds: np.ndarray) -> np.ndarray:
    """Rounded as printing rounds. Near a half, multiplying first could tip the other way."""
    scaled = np.rint(1000 * seconds)
    near_half = np.abs(1000 * seconds - scaled) > 0.499
    scaled[near_half] = [round(1000 * round(value, 3)) for value in seconds[near_half].tolist()]
    return np.asarray(scaled)


def _frames_before(seconds: np.ndarray) -> np.ndarray:
    """How many frame times, computed as 0.01 i in doubles, lie before each."""
    nearest = np.rint(seconds / JER_FRAME_SECONDS)
    return np.asarray(nearest + (JER_FRAME_SECONDS * nearest < seconds))
