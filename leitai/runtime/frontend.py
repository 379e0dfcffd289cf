"""From a recording to what a model hears: channel, rate, voice activity, length and log-mel filterbanks."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from typing import ClassVar, Literal

import numpy as np

from ..errors import UserError

FULL_SCALE = 32768.0  # Kaldi and HTK work on 16-bit values
PREEMPHASIS = 0.97
VAD_FRAME_SECONDS = 0.01
VAD_MARGIN_FRAMES = 10
# Shorter audio is repeated up to this, so that every encoder has frames to pool.
SHORTEST_SECONDS = 0.1

Normalization = Literal["mean", "level", "root"]
ROOT_EXPONENT = 0.15


@dataclass(frozen=True)
class Frontend:
    __pydantic_config__: ClassVar = {"extra": "forbid"}

    sample_rate: int = 16000
    channel: int | Literal["mix"] = "mix"
    vad: bool = False
    vad_range_db: float = 30.0
    crop_seconds: float | None = None
    num_bins: int = 80
    frame_length_ms: int = 25
    frame_shift_ms: int = 10
    window: Literal["povey", "hamming"] = "povey"
    spectrum: Literal["power", "magnitude"] = "power"
    low_hz: float = 20.0
    high_hz: float | None = None

    def __post_init__(self) -> None:
        for name in ("sample_rate", "vad_range_db", "num_bins", "frame_length_ms", "frame_shift_ms"):
            if getattr(self, name) <= 0:
                raise ValueError(f"{name} must be above 0")
        if self.crop_seconds is not None and self.crop_seconds < SHORTEST_SECONDS:
            raise ValueError(f"crop_seconds must be at least {SHORTEST_SECONDS}")
        if self.channel != "mix" and self.channel < 0:
            raise ValueError("channel counts from 0")
        if not 0 <= self.low_hz < self.top_hz <= self.sample_rate / 2:
            raise ValueError(f"low_hz and high_hz must rise within 0 to {self.sample_rate / 2:g}, half the sample rate")
        if not mel_filters(self).any(axis=0).all():
            raise ValueError(f"num_bins {self.num_bins} is too many for this band and frame length")

    @property
    def top_hz(self) -> float:
        return self.sample_rate / 2 if self.high_hz is None else self.high_hz

    @property
    def frame_length(self) -> int:
        return self.sample_rate * self.frame_length_ms // 1000

    @property
    def frame_shift(self) -> int:
        return self.sample_rate * self.frame_shift_ms // 1000

    @property
    def frames_per_second(self) -> float:
        return self.sample_rate / self.frame_shift

    @property
    def fft_size(self) -> int:
        return 1 << (self.frame_length - 1).bit_length()

    def waveform(self, audio: np.ndarray, sample_rate: int) -> np.ndarray:
        """(channels, time) at any rate -> (time,) at this front end's."""
        samples = resample(self.one_channel(audio), sample_rate, self.sample_rate)
        if self.vad:
            samples = self._voiced(samples)
        if self.crop_seconds:
            return np.resize(samples, round(self.crop_seconds * self.sample_rate))
        return self.long_enough(samples)

    def long_enough(self, samples: np.ndarray) -> np.ndarray:
        shortest = max(round(SHORTEST_SECONDS * self.sample_rate), self.frame_length)
        return samples if len(samples) >= shortest else np.resize(samples, shortest)

    def fbank(self, samples: np.ndarray) -> np.ndarray:
        """(time,) -> (frames, bins), as Kaldi computes it without dither, floored at log 1 as in HTK."""
        scaled = samples.astype(np.float32) * np.float32(FULL_SCALE)
        frames = np.lib.stride_tricks.sliding_window_view(scaled, self.frame_length)[:: self.frame_shift]
        frames = frames - frames.mean(axis=1, keepdims=True)
        frames[:, 1:] -= PREEMPHASIS * frames[:, :-1]
        frames[:, 0] *= 1 - PREEMPHASIS
        spectrum = np.abs(np.fft.rfft(frames * _window(self), self.fft_size)).astype(np.float32, copy=False)
        if self.spectrum == "power":
            spectrum *= spectrum
        log_mels: np.ndarray = np.log(np.maximum(spectrum @ mel_filters(self), 1))
        return log_mels

    def bin_centres_hz(self) -> np.ndarray:
        centres: np.ndarray = 700 * np.expm1(_mel_edges(self)[1:-1] / 1127)
        return centres

    def one_channel(self, audio: np.ndarray) -> np.ndarray:
        if len(audio) == 1:
            return np.asarray(audio[0])
        if self.channel == "mix":
            return np.asarray(audio.mean(axis=0))
        if self.channel >= len(audio):
            raise UserError(f"frontend.channel is {self.channel}, but the channels are 0 to {len(audio) - 1}")
        return np.asarray(audio[self.channel])

    def _voiced(self, samples: np.ndarray) -> np.ndarray:
        """Drop what lies far below the loud frames, apart from a margin around speech."""
        hop = round(VAD_FRAME_SECONDS * self.sample_rate)
        count = len(samples) // hop
        if count <= 2 * VAD_MARGIN_FRAMES:
            return samples
        power = samples[: count * hop].reshape(count, hop).var(axis=1)
        # The level held for 0.1 s stands for speech, so that a click does not, however little speech there is.
        loud = power >= np.sort(power)[-VAD_MARGIN_FRAMES] * 10 ** (-self.vad_range_db / 10)
        kept = np.convolve(loud, np.ones(2 * VAD_MARGIN_FRAMES + 1), mode="same") > 0
        return np.asarray(samples[: count * hop][np.repeat(kept, hop)])


def normalized(features: np.ndarray, mode: Normalization) -> np.ndarray:
    """`mean` removes each bin's mean, and with it the channel. `level` removes the loudness alone.

    `root` is `mean` with a power law in place of the logarithm, as in PNCC (Kim and Stern, 2016). It flattens the
    quiet parts, where noise and codecs differ most, and agrees with `mean` near each bin's average.
    """
    if mode == "root":
        compressed = np.exp(ROOT_EXPONENT * features)
        return np.asarray((compressed / compressed.mean(axis=0) - 1) / ROOT_EXPONENT)
    return np.asarray(features - features.mean(axis=0 if mode == "mean" else None))


def rows_of(samples: np.ndarray, size: int) -> np.ndarray:
    """(time,) -> (frames, size): the input of a network that hears the waveform."""
    return samples[: len(samples) // size * size].astype(np.float32).reshape(-1, size)


def sliding_normalized(features: np.ndarray, mode: Normalization, window: int) -> np.ndarray:
    """`normalized` over the window around each frame, which is shifted to fit at the ends."""
    if len(features) <= window:
        return normalized(features, mode)
    values = np.exp(ROOT_EXPONENT * features) if mode == "root" else features
    rows = values.mean(axis=1, keepdims=True) if mode == "level" else values
    sums = np.pad(rows, ((1, 0), (0, 0))).cumsum(axis=0, dtype=np.float64)
    firsts = np.clip(np.arange(len(features)) - window // 2, 0, len(features) - window)
    means = ((sums[firsts + window] - sums[firsts]) / window).astype(np.float32)
    return np.asarray((values / means - 1) / ROOT_EXPONENT if mode == "root" else values - means)


def resample(samples: np.ndarray, from_rate: float, to_rate: float) -> np.ndarray:
    if from_rate == to_rate:
        return samples
    import soxr  # a 16 kHz submission runs without it

    return np.asarray(soxr.resample(samples, from_rate, to_rate))


def fitted(samples: np.ndarray, length: int) -> np.ndarray:
    """Cut along the last axis, or padded with zeros."""
    padding = [(0, 0)] * (samples.ndim - 1) + [(0, max(length - samples.shape[-1], 0))]
    return np.pad(samples[..., :length], padding)


class StreamResampler:
    def __init__(self, from_rate: int, to_rate: int) -> None:
        import soxr

        self.stream = soxr.ResampleStream(from_rate, to_rate, 1) if from_rate != to_rate else None

    def __call__(self, samples: np.ndarray, last: bool = False) -> np.ndarray:
        return np.asarray(self.stream.resample_chunk(np.ascontiguousarray(samples), last)) if self.stream else samples


def mono_blocks(stream: Iterable[tuple[np.ndarray, int]], frontend: Frontend) -> Iterator[np.ndarray]:
    """Blocks of (channels, time) with their rate, as the front end hears them."""
    resampler = None
    for block, rate in stream:
        resampler = resampler or StreamResampler(rate, frontend.sample_rate)
        yield resampler(frontend.one_channel(block))
    if resampler:
        yield resampler(np.zeros(0, np.float32), last=True)


def _mel(hz: np.ndarray | float) -> np.ndarray:
    return np.asarray(1127 * np.log1p(hz / 700))


def _mel_edges(frontend: Frontend) -> np.ndarray:
    return np.linspace(_mel(frontend.low_hz), _mel(frontend.top_hz), frontend.num_bins + 2)


@cache
def mel_filters(frontend: Frontend) -> np.ndarray:
    """Triangles on the mel scale: (fft_size / 2 + 1, bins)."""
    edges = _mel_edges(frontend)
    mels = _mel(np.fft.rfftfreq(frontend.fft_size, 1 / frontend.sample_rate))[:, None]
    return np.maximum(1 - np.abs(mels - edges[1:-1]) / (edges[1] - edges[0]), 0).astype(np.float32)


@cache
def _window(frontend: Frontend) -> np.ndarray:
    size = frontend.frame_length
    return (np.hamming(size) if frontend.window == "hamming" else np.hanning(size) ** 0.85).astype(np.float32)
