"""The conversational diarization error rate (Cheng et al., 2022), as the challenge's scorer computes it.

That scorer compares unrounded doubles, so the order of the arithmetic here matters.
"""

import itertools
import string
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment

from leitai.metrics.timeline import Segment, Span, by_speaker, common, joined, lengths, meeting_pairs

SHORTEST_SECONDS = 1e-6
LEAST_IOU = 0.5

Turns = dict[str, np.ndarray]  # each speaker's spans, sorted


class TurnCounts(NamedTuple):
    reference_turns: int
    hypothesis_turns: int
    matched_turns: int
    errors: int  # a missed turn is among them only if its speaker has no match at all

    @property
    def strict_errors(self) -> int:
        return self.reference_turns + self.hypothesis_turns - 2 * self.matched_turns


def count_turns(reference: Sequence[Segment], hypothesis: Sequence[Segment]) -> TurnCounts:
    references, hypotheses = merged_turns(reference), merged_turns(hypothesis)
    reference_turns, hypothesis_turns = (sum(map(len, side.values())) for side in (references, hypotheses))
    matched, errors = 0, reference_turns + hypothesis_turns
    for found, true in _mapped_speakers(hypotheses, references):
        if not (candidates := _candidates(hypotheses[found], references[true])):
            continue
        taken_true, taken_found = set(), set()
        for true_turn, found_turn in candidates:
            if true_turn not in taken_true and found_turn not in taken_found:
                taken_true.add(true_turn)
                taken_found.add(found_turn)
        matched += len(taken_true)
        errors -= len(references[true]) + len({found_turn for _, found_turn in candidates})
        errors += len(candidates) - len(taken_true)
    return TurnCounts(reference_turns, hypothesis_turns, matched, errors)


def merged_turns(segments: Sequence[Segment]) -> Turns:
    """A turn bridges any silence, but no moment of another speaker. Of equal turns, the later speaker's remains."""
    speakers = by_speaker(segments)
    owners: dict[Span, str] = {}
    for speaker, own in speakers.items():
        others = np.sort(joined(spans for name, spans in speakers.items() if name != speaker), axis=0)
        interruptions = np.append(others[:, 0], np.inf)[np.searchsorted(others[:, 1], own[:, 0], side="right")]
        ending_before = np.searchsorted(own[:, 1], interruptions, side="right").tolist()
        (starts, ends), first = own.T.tolist(), 0
        while first < len(starts):
            following = max(ending_before[first], first + 1)
            if ends[following - 1] - starts[first] > SHORTEST_SECONDS:
                owners[starts[first], ends[following - 1]] = speaker
            first = following
    return by_speaker((start, end, speaker) for (start, end), speaker in owners.items())


def _mapped_speakers(hypotheses: Turns, references: Turns) -> list[tuple[str, str]]:
    # Ties fall as in the official scorer, which renames speakers 0, 1, ... and A, B, ... and sorts those as text.
    rows = [name for _, name in sorted(zip(map(str, itertools.count()), sorted(hypotheses), strict=False))]
    columns = [name for _, name in sorted(zip(_letter_names(), sorted(references), strict=False))]
    shared = np.zeros((len(rows), len(columns)))
    for row, column in np.ndindex(shared.shape):
        seconds = _overlaps(hypotheses[rows[row]], references[columns[column]])[2]
        shared[row, column] = np.append(0, seconds[seconds > SHORTEST_SECONDS]).cumsum()[-1]  # summed in order
    pairs = zip(*linear_sum_assignment(-shared), strict=True)
    return [(rows[row], columns[column]) for row, column in pairs if shared[row, column] > 0]


def _candidates(found: np.ndarray, true: np.ndarray) -> list[tuple[int, int]]:
    """The indices of the true and the found turn in each pair that overlaps enough, the best pair first."""
    in_found, in_true, seconds = _overlaps(found, true)
    iou = seconds / (lengths(true)[in_true] + lengths(found)[in_found] - seconds)
    order = np.lexsort((in_found, in_true, iou))[::-1]
    order = order[iou[order] >= LEAST_IOU]
    return list(zip(in_true[order].tolist(), in_found[order].tolist(), strict=True))


def _overlaps(found: np.ndarray, true: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    in_found, in_true = meeting_pairs(found, true)
    return in_found, in_true, lengths(common(found[in_found], true[in_true]))


def _letter_names() -> Iterator[str]:
    for size in itertools.count(1):
        yield from map("".join, itertools.product(string.ascii_uppercase, repeat=size))
