"""Audio as a page holds it: to hear, as a spectrogram, and as a waveform."""

import base64
import io
from dataclasses import dataclass
from pathlib import Path

import av
import numpy as np
import soundfile

from leitai.audio import AudioSource, stream_audio
from leitai.data.listings import Place
from leitai.runtime.frontend import fitted, resample

LONGEST_SECONDS = 30.0
PLAYED_RATES = (8000, 48000)
IMAGE_WIDTH, FFT_SECONDS, RANGE_DB = 640, 0.016, 70
COLOURS = np.array([(13, 8, 40), (85, 15, 109), (187, 55, 84), (249, 142, 9), (252, 255, 164)])
WAVEFORM_COLUMNS = 500


@dataclass(frozen=True)
class Sound:
    samples: np.ndarray  # (time,)
    rate: int

    @classmethod
    def of_file(cls, path: Path, seconds: float = LONGEST_SECONDS, channels: int | list[int] | None = None) -> "Sound":
        return cls._read(AudioSource(str(path)), 0, seconds, channels)

    @classmethod
    def of_cut(cls, place: Place, skipped: float = 0) -> "Sound":
        seconds = min(place.seconds - skipped, LONGEST_SECONDS)
        return cls._read(place.source, place.start + skipped, seconds, place.channels)

    @classmethod
    def _read(cls, source: AudioSource, start: float, seconds: float, channels: int | list[int] | None) -> "Sound":
        parts, done = [], 0
        for block, rate in stream_audio(source):
            first, last = (max(round(time * rate) - done, 0) for time in (start, start + seconds))
            parts.append((block if channels is None else block[np.atleast_1d(channels)])[:, first:last].mean(axis=0))
            done += block.shape[1]
            if last <= block.shape[1]:
                break
        return cls(np.concatenate(parts), rate).at(int(np.clip(rate, *PLAYED_RATES)))

    def at(self, rate: int) -> "Sound":
        return Sound(resample(self.samples, self.rate, rate), rate)

    @property
    def seconds(self) -> float:
        return len(self.samples) / self.rate

    @property
    def peak(self) -> float:
        return float(np.abs(self.samples).max(initial=1e-6))

    def audio(self) -> str:
        """WAV, since Chromium cannot play a FLAC file of one frame, and a lossy codec would add its own sound."""
        soundfile.write(file := io.BytesIO(), self.samples / max(self.peak, 1), self.rate, "PCM_16", format="WAV")
        return _data_address("audio/wav", file.getvalue())

    def spectrogram(self, peak: float) -> str:
        """Pictures with the same `peak` share their scale of colours."""
        size = round(FFT_SECONDS * self.rate)
        frames = np.lib.stride_tricks.sliding_window_view(fitted(self.samples, max(len(self.samples), size)), size)
        frames = frames[np.linspace(0, len(frames) - 1, IMAGE_WIDTH).astype(int)] * np.hanning(size)
        decibels = 20 * np.log10(np.abs(np.fft.rfft(frames)).T[::-1] / (peak * size / 8) + 1e-9)
        levels = np.linspace(-RANGE_DB, 0, len(COLOURS))
        pixels = np.stack([np.interp(decibels, levels, channel) for channel in COLOURS.T], axis=2).astype(np.uint8)
        frame = av.VideoFrame.from_ndarray(pixels, "rgb24").reformat(format="yuvj444p")
        codec = av.CodecContext.create("mjpeg", "w")
        codec.width, codec.height, codec.pix_fmt, codec.qmax = frame.width, frame.height, "yuvj444p", 6
        return _data_address("image/jpeg", b"".join(map(bytes, codec.encode(frame))))

    def waveform(self) -> str:
        """An SVG path, in seconds across and within ±1 in height."""
        columns = np.array_split(np.abs(self.samples) / self.peak, WAVEFORM_COLUMNS)
        heights = [column.max(initial=0.01) for column in columns]
        times = np.linspace(0, self.seconds, WAVEFORM_COLUMNS)
        outline = [*zip(times, heights, strict=True), *zip(times[::-1], np.negative(heights[::-1]), strict=True)]
        return "M" + " ".join(f"{time:.3f},{height:.2f}" for time, height in outline) + "Z"


def _data_address(kind: str, content: bytes) -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"
