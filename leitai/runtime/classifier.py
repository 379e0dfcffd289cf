"""A classifier's model folder: one network, or the fusion of several."""

import math
from pathlib import Path

import numpy as np

from .card import member_folder, read_card
from .frontend import Frontend, normalized, rows_of
from .session import ONNX_FILE, open_session

# Longer audio is scored in equal pieces of at most this length, which bounds the network's memory.
WINDOW_SECONDS = 30


def log_softmax(logits: np.ndarray) -> np.ndarray:
    return np.asarray(logits - np.logaddexp.reduce(logits, axis=-1, keepdims=True))


class Classifier:
    """Items are scored one at a time, without padding, so none depends on another."""

    def __init__(self, folder: Path, threads: int = 1) -> None:
        self.card = read_card(folder)
        self.labels: list[str] = self.card["labels"]
        self.members = [Classifier(member_folder(folder, i), threads) for i in range(self.card.get("members", 0))]
        if not self.members:
            self.frontend = Frontend(**self.card["frontend"])
            self.session = open_session(folder / ONNX_FILE, threads)

    def log_posteriors(self, audio: np.ndarray, sample_rate: int) -> np.ndarray:
        """(channels, time) within ±1 -> (labels,)."""
        if self.members:
            return log_softmax(np.mean([member.log_posteriors(audio, sample_rate) for member in self.members], axis=0))
        samples = self.frontend.waveform(audio, sample_rate)
        pieces = np.array_split(samples, math.ceil(len(samples) / (WINDOW_SECONDS * self.frontend.sample_rate)))
        logits = np.mean([self.logits(self.features(piece)) for piece in pieces], axis=0, dtype=np.float64)
        return log_softmax(logits / self.card["temperature"])

    def hears_nothing(self, audio: np.ndarray) -> bool:
        if self.members:
            return all(member.hears_nothing(audio) for member in self.members)
        return not np.ptp(self.frontend.one_channel(audio))

    def features(self, samples: np.ndarray) -> np.ndarray:
        if size := self.card.get("frame_samples"):
            return rows_of(samples, size)
        return normalized(self.frontend.fbank(samples), self.card["normalize"])

    def logits(self, features: np.ndarray) -> np.ndarray:
        """(frames, bins) -> (labels,), before calibration."""
        return np.asarray(self.session.run(["logits"], {"features": features[None]})[0][0])
