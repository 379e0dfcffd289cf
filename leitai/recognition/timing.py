"""Words' times and confidences, from their units' places in CTC's frames."""

from collections.abc import Iterable, Sequence

import numpy as np

from leitai.errors import UserError
from leitai.recognition.ctc import Spike, forced_alignment
from leitai.recognition.text import words
from leitai.recognition.transcript import Word
from leitai.recognition.units import Units

# CTC marks a moment in a unit, not its length. A word lasts until the next, or this much past its last mark.
TAIL_SECONDS = 0.2


def timed_words(log_probs: np.ndarray, found: Sequence[int], units: Units, start: float, step: float) -> list[Word]:
    """`step` is a frame's length. Text that the decoder made too long for CTC is spread evenly, with no confidence."""
    spikes = forced_alignment(log_probs, found)
    if spikes is None:
        frames = (place * len(log_probs) // len(found) for place in range(len(found)))
        spikes = [Spike(frame, frame, 0.0) for frame in frames]
    return _timed(units.words(found), spikes, start + step * np.arange(len(log_probs)), step)


def aligned_words(parts: Iterable[tuple[float, np.ndarray]], text: str, units: Units, step: float) -> list[Word]:
    """`parts` are pieces of one recording: each one's start and log-probabilities."""
    spelt = []
    wanted: list[int] = []
    for word in words(text):
        own = units.encode(word)
        spelt.append((word, list(range(len(wanted), len(wanted) + len(own)))))
        wanted += own
    used, columns = np.unique([0, *wanted], return_inverse=True)
    rows, times = [np.zeros((0, len(used)), np.float32)], [np.zeros(0)]
    for start, log_probs in parts:
        rows.append(log_probs[:, used])
        # A character that the model does not know is wherever some unit is.
        rows[-1][:, used == units.unknown] = log_probs[:, 1:].max(axis=1, keepdims=True)
        times.append(start + step * np.arange(len(log_probs)))
    spikes = forced_alignment(np.concatenate(rows), columns[1:].tolist())
    if spikes is None:
        raise UserError("the text has more characters than the audio can hold. Check that the two belong together.")
    spikes = [
        s._replace(probability=0.0) if unit == units.unknown else s for s, unit in zip(spikes, wanted, strict=True)
    ]
    return _timed(spelt, spikes, np.concatenate(times), step)


def _timed(spelt: list[tuple[str, list[int]]], spikes: list[Spike], times: np.ndarray, step: float) -> list[Word]:
    starts = [times[spikes[places[0]].first] for _, places in spelt] + [times[-1] + step if len(times) else 0.0]
    timed = []
    for (text, places), start, following in zip(spelt, starts, starts[1:], strict=False):
        end = min(times[spikes[places[-1]].last] + step + TAIL_SECONDS, following)
        confidence = min(spikes[place].probability for place in places)
        timed.append(Word(text, round(float(start), 3), round(float(end), 3), round(confidence, 4)))
    return timed
