"""A detector's model folder: labels for a clip, and events in a recording of any length."""

import math
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
from scipy.special import expit

from leitai.errors import UserError
from leitai.recognition.network import FIELD, SUBSAMPLING, graph_file
from leitai.runtime.card import model_folder, read_card
from leitai.runtime.frontend import Frontend, normalized, rows_of
from leitai.runtime.session import open_session
from leitai.stutter.events import KINDS, Event

# An event is the frames around a window's peak that stay above this share of the way from its median to the peak.
PEAK_SHARE = 0.6
# Events of one kind that are closer than this are one.
JOINED_SECONDS = 0.3


def long_enough(features: np.ndarray) -> np.ndarray:
    return features if len(features) >= FIELD else np.resize(features, (FIELD, features.shape[1]))


class Detector:
    def __init__(self, folder: Path | str, threads: int = 1) -> None:
        folder = model_folder(Path(folder))
        self.card = read_card(folder)
        if self.card["task"] != "stutter_detection":
            raise UserError(f"{folder} is a model for {self.card['task']}, not a detector of stuttering")
        self.frontend = Frontend(**self.card["frontend"])
        self.session = open_session(graph_file(folder, "model", self.card["precision"]), threads)
        self.thresholds = np.array([self.card["thresholds"][kind] for kind in KINDS])

    def probabilities(self, samples: np.ndarray) -> np.ndarray:
        """Of each kind in a clip at the front end's rate. One that is too long has those of its likeliest parts."""
        count = max(math.ceil(len(samples) / self.frontend.sample_rate / self.card["longest_seconds"]), 1)
        return np.asarray(np.max([self._run(part)[0] for part in np.array_split(samples, count)], axis=0))

    def events(self, blocks: Iterable[np.ndarray]) -> tuple[list[Event], float]:
        """The events, and the recording's length. Windows as long as the clips it was tuned on overlap by half."""
        step, found, seconds = SUBSAMPLING / self.frontend.frames_per_second, [], 0.0
        for start, samples in self._windows(blocks):
            seconds = start + len(samples) / self.frontend.sample_rate
            probabilities, frames = self._run(samples)
            for kind in np.flatnonzero(probabilities > self.thresholds):
                first, last = _peak(frames[:, kind])
                found.append(
                    Event(KINDS[kind], round(start + first * step, 3), round(min(start + last * step, seconds), 3))
                )
        return sorted(_joined(found), key=lambda event: event.start), seconds

    def features(self, samples: np.ndarray) -> np.ndarray:
        """(1, frames, bins)."""
        samples = self.frontend.long_enough(samples)
        if size := self.card.get("frame_samples"):
            return rows_of(samples, size)[None]
        features = self.frontend.fbank(samples)
        return long_enough(normalized(features, self.card["normalize"]) if self.card["normalize"] else features)[None]

    def _run(self, samples: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        if not (len(samples) and np.ptp(samples)):  # digital silence is no block
            return np.zeros(len(KINDS)), np.zeros((1, len(KINDS)))
        logits, frames = self.session.run(None, {"features": self.features(samples)})
        return expit(logits[0].astype(np.float64)), frames[0]

    def _windows(self, blocks: Iterable[np.ndarray]) -> Iterator[tuple[float, np.ndarray]]:
        rate = self.frontend.sample_rate
        hop, done, waiting = round(self.card["window_seconds"] * rate / 2), 0, np.zeros(0, np.float32)
        for block in blocks:
            waiting = np.concatenate([waiting, block])
            while len(waiting) >= 3 * hop:
                yield done / rate, waiting[: 2 * hop]
                done, waiting = done + hop, waiting[hop:]
        yield done / rate, waiting


def _peak(logits: np.ndarray) -> tuple[int, int]:
    top, middle = int(logits.argmax()), np.median(logits)
    low = np.flatnonzero(logits < middle + PEAK_SHARE * (logits[top] - middle))
    return int(low[low < top].max(initial=-1)) + 1, int(low[low > top].min(initial=len(logits)))


def _joined(events: list[Event]) -> list[Event]:
    joined: list[Event] = []
    for event in sorted(events):
        if joined and joined[-1].kind == event.kind and event.start - joined[-1].end < JOINED_SECONDS:
            joined[-1] = joined[-1]._replace(end=max(event.end, joined[-1].end))
        else:
            joined.append(event)
    return joined
