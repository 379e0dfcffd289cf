"""A round trip through a real lossy codec, realigned with its input."""

import io
from typing import NamedTuple

import av
import numpy as np

from leitai.runtime.frontend import fitted, resample

ENCODERS = {"mp3": ("libmp3lame", "mp3"), "opus": ("libopus", "ogg"), "aac": ("aac", "adts")}
# The other containers tell the decoder how many samples to skip.
LAGS = {"aac": 1024}
# Encoders drop or blur the end of a short signal.
MARGIN_SECONDS = 0.2


class Coding(NamedTuple):
    codec: str
    kilobits: int

    @property
    def sample_rate(self) -> int:
        """MP3 has its low bit rates only at low sample rates, and AAC is of no use at them otherwise."""
        if self.codec == "opus":
            return 48000
        return 16000 if self.kilobits < 24 else 24000 if self.kilobits < 32 else 44100


def coded(samples: np.ndarray, rate: int, coding: Coding) -> np.ndarray:
    scale = max(float(np.abs(samples).max()), 1.0)
    decoded = _round_trip(resample(samples / scale, rate, coding.sample_rate), coding)[LAGS.get(coding.codec, 0) :]
    return fitted(resample(decoded, coding.sample_rate, rate), len(samples)) * scale


def _round_trip(samples: np.ndarray, coding: Coding) -> np.ndarray:
    (encoder, container), rate, file = ENCODERS[coding.codec], coding.sample_rate, io.BytesIO()
    padded = np.pad(samples, (0, round(MARGIN_SECONDS * rate))).astype(np.float32)
    frame = av.AudioFrame.from_ndarray(padded[None], "flt", "mono")
    frame.sample_rate = rate
    with av.open(file, "w", format=container) as writer:
        stream = writer.add_stream(encoder, rate, bit_rate=1000 * coding.kilobits, layout="mono")
        assert isinstance(stream, av.AudioStream)
        writer.mux([*stream.encode(frame), *stream.encode(None)])
    file.seek(0)
    with av.open(file, "r", format="aac" if container == "adts" else container) as reader:
        return np.concatenate([frame.to_ndarray()[0] for frame in reader.decode(audio=0)])
