"""A restoration model on the CPU, for a stream of any rate and any number of channels."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import numpy as np
import soxr

from ..errors import UserError
from .card import read_card
from .framing import HOP, SAMPLE_RATE, Framer
from .limiter import Limiter
from .session import ONNX_FILE, open_session
from .token_restorer import TokenRestorer

TASKS = ("restoration", "token_restoration")
FRAMES_A_CALL = 128

# Takes the next (channels, time) samples and whether they are the last, and gives those that are ready, in step.
Stage = Callable[[np.ndarray, bool], np.ndarray]


class Restorer:
    def __init__(self, folder: Path, threads: int = 1) -> None:
        self.card = read_card(folder)
        if self.card["task"] not in TASKS:
            raise UserError(f"{folder} is a model for {self.card['task']}, and not for restoration")
        self.network = (CausalRestorer if self.card["task"] == "restoration" else TokenRestorer)(folder, threads)

    def restore(
        self, blocks: Iterable[np.ndarray], rate: int, channels: int, strength: float = 1.0, limit: bool = True
    ) -> Iterator[np.ndarray]:
        """Blocks of (channels, time) give blocks of the same total length, however they are cut."""
        stages = [
            resampler(rate, SAMPLE_RATE, channels),
            self.network.stream(channels),
            resampler(SAMPLE_RATE, rate, channels),
        ]
        limiter, dry = Limiter(rate), np.zeros((channels, 0), np.float32)
        for block, last in with_ending(blocks, channels):
            dry = np.concatenate([dry, block], axis=1)
            # Two resamplers may round the length down.
            wet = np.pad(block, ((0, 0), (0, rate // 100 + 2))) if last else block
            for stage in stages:
                wet = stage(wet, last)
            wet = wet[:, : dry.shape[1]]
            ready, dry = dry[:, : wet.shape[1]], dry[:, wet.shape[1] :]
            if wet.shape[1]:
                mixed = wet if strength == 1 else ready + np.float32(strength) * (wet - ready)
                yield limiter(mixed) if limit else mixed

    def __call__(self, audio: np.ndarray, rate: int, strength: float = 1.0) -> np.ndarray:
        """(channels, time) -> the same."""
        return np.concatenate([audio[:, :0], *self.restore([audio], rate, len(audio), strength)], axis=1)


class CausalRestorer:
    def __init__(self, folder: Path, threads: int) -> None:
        self.session, self.state_shapes = open_session(folder / ONNX_FILE, threads), read_card(folder)["state"]

    def stream(self, channels: int) -> Stage:
        framer, lag = Framer(channels), HOP
        state = {name: np.zeros((a, channels * b, c), np.float32) for name, (a, b, c) in self.state_shapes.items()}

        def restore(samples: np.ndarray, last: bool) -> np.ndarray:
            nonlocal lag
            samples = np.pad(samples, ((0, 0), (0, 2 * HOP))) if last else samples
            parts = [samples[:, :0]]
            for first in range(0, samples.shape[1], FRAMES_A_CALL * HOP):
                if len(spectra := framer.spectra(samples[:, first : first + FRAMES_A_CALL * HOP])):
                    restored, *after = self.session.run(None, {"spectra": spectra, **state})
                    state.update(zip(self.state_shapes, after, strict=True))
                    parts.append(framer.samples(restored)[:, lag:])
                    lag = 0
            return np.concatenate(parts, axis=1)

        return restore


def with_ending(blocks: Iterable[np.ndarray], channels: int) -> Iterator[tuple[np.ndarray, bool]]:
    for block in blocks:
        yield block, False
    yield np.zeros((channels, 0), np.float32), True


def resampler(from_rate: int, to_rate: int, channels: int) -> Stage:
    if from_rate == to_rate:
        return lambda samples, _: samples
    stream = soxr.ResampleStream(from_rate, to_rate, channels)
    return lambda samples, last: stream.resample_chunk(np.ascontiguousarray(samples.T, np.float32), last).T
