"""The best path through CTC's frames: free, or held to a known text. The blank is unit 0."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from leitai.errors import UserError

# A byte for each pair of a frame and a place in the text: about half an hour of speech.
MOST_CELLS = 1 << 30


class Spike(NamedTuple):
    """The frames in which a unit is emitted, and its highest probability in them."""

    first: int
    last: int
    probability: float


def greedy(log_probs: np.ndarray) -> list[int]:
    best = log_probs.argmax(axis=1)
    return list(map(int, best[(best != 0) & (np.diff(best, prepend=0) != 0)]))


def forced_alignment(log_probs: np.ndarray, units: Sequence[int]) -> list[Spike] | None:
    """Viterbi's algorithm over (frames, units). None if there are too few frames for the units."""
    if not (len(units) and len(log_probs)):
        return None if len(units) else []
    states = np.zeros(2 * len(units) + 1, np.int64)  # blanks, with the units between them
    states[1::2] = units
    if len(log_probs) * len(states) > MOST_CELLS:
        raise UserError("the recording and its text are too long to align at once. Cut both into parts.")
    no_skip = np.where(np.r_[False, False, states[2:] != states[:-2]], 0, -np.inf)
    scores, choices = np.full(len(states) + 2, -np.inf), np.empty((3, len(states)))
    scores[2] = 0
    steps = np.empty((len(log_probs), len(states)), np.int8)
    for frame, row in enumerate(log_probs):
        choices[0], choices[1], choices[2] = scores[2:], scores[1:-1], scores[:-2] + no_skip
        steps[frame] = choices.argmax(axis=0)
        scores[2:] = choices.max(axis=0) + row[states]
    if max(scores[-2:]) == -np.inf:
        return None

    state = len(states) - 1 - int(scores[-2] > scores[-1])
    frames: list[list[int]] = [[] for _ in units]
    for frame in reversed(range(len(log_probs))):
        if state % 2:
            frames[state // 2].append(frame)
        state -= int(steps[frame, state])
    return [
        Spike(own[-1], own[0], float(np.exp(log_probs[own[-1] : own[0] + 1, unit].max())))
        for unit, own in zip(units, frames, strict=True)
    ]
