"""A recording's filterbanks, computed as it is decoded. Its samples are never all in memory."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from leitai.audio import AudioSource, stream_audio
from leitai.runtime.frontend import Frontend, StreamResampler


class Heard(NamedTuple):
    seconds: float
    features: dict[Frontend, np.ndarray]  # (frames, bins) in float16, with equally many frames


class _Filterbank:
    def __init__(self, frontend: Frontend, rate: int) -> None:
        self.frontend, self.waiting = frontend, np.zeros(0, np.float32)
        self.resampler = StreamResampler(rate, frontend.sample_rate)
        self.stored = bytearray()  # it grows in place, where joining blocks would hold everything twice

    def accept(self, samples: np.ndarray, last: bool = False) -> None:
        self.waiting = np.concatenate([self.waiting, self.resampler(samples, last)])
        if len(self.waiting) >= self.frontend.frame_length:
            rows = self.frontend.fbank(self.waiting)
            self.stored += rows.astype(np.float16).tobytes()
            self.waiting = self.waiting[len(rows) * self.frontend.frame_shift :]


def listen(source: AudioSource, frontends: Iterable[Frontend]) -> Heard:
    return listen_to(stream_audio(source), frontends)


def listen_to(stream: Iterable[tuple[np.ndarray, int]], frontends: Iterable[Frontend]) -> Heard:
    banks: list[_Filterbank] = []
    seconds = 0.0
    for block, rate in stream:
        banks = banks or [_Filterbank(frontend, rate) for frontend in dict.fromkeys(frontends)]
        seconds += block.shape[1] / rate
        for bank in banks:
            bank.accept(bank.frontend.one_channel(block))
    features = {}
    for bank in banks:
        bank.accept(np.zeros(0, np.float32), last=True)
        features[bank.frontend] = np.frombuffer(bank.stored, np.float16).reshape(-1, bank.frontend.num_bins)
    frames = min(map(len, features.values()))
    return Heard(seconds, {frontend: rows[:frames] for frontend, rows in features.items()})
