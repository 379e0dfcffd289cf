"""Decoding audio, through FFmpeg's libraries."""

import io
import os
import re
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import av
import numpy as np

from leitai.errors import UserError

HEADERLESS_SUFFIXES = (".pcm", ".raw")
AUDIO_SUFFIXES = (
    ".wav", ".w64", ".aif", ".aiff", ".flac", ".mp3", ".ogg", ".oga", ".opus", ".m4a", ".aac", ".webm", ".mka", ".wma",
    ".amr", ".sph", *HEADERLESS_SUFFIXES,
)  # fmt: skip
# Naming the containers keeps out playlists, which would make FFmpeg open other files and URLs.
CONTAINERS = "wav,w64,aiff,flac,mp3,ogg,mov,aac,matroska,asf,nistsphere,amr"
# With FFmpeg's small packets and its search for other codecs inside, a WAV file takes four to six times as long.
CONTAINER_OPTIONS = {"format_whitelist": CONTAINERS, "max_size": "16384", "max_probe_packets": "1"}
DEFAULT_PCM_FORMAT = "s16le,16000,1"
SAMPLE_BYTES = {"u8": 1, "s8": 1, "alaw": 1, "mulaw": 1} | {
    f"{kind}{bits}{order}": bits // 8
    for kind, bits in (("s", 16), ("s", 24), ("s", 32), ("f", 32))
    for order in ("le", "be")
}
# Encoders pad, so a header may promise slightly more than decodes.
TRUNCATION_SECONDS = 0.25
LOWEST_RATE, HIGHEST_RATE, MOST_CHANNELS, MOST_HOURS = 1000, 768_000, 64, 48


class AudioError(UserError):
    """One recording cannot be used. The others may go on."""


@dataclass(frozen=True)
class PcmFormat:
    encoding: str
    sample_rate: int
    channels: int

    @classmethod
    def parse(cls, text: str) -> "PcmFormat":
        match = re.fullmatch(r"(\w+),([1-9]\d*),([1-9]\d*)", text.lower().replace(" ", ""))
        if not match or match[1] not in SAMPLE_BYTES:
            raise UserError(
                f"--pcm-format {text}: expected ENCODING,RATE,CHANNELS, such as {DEFAULT_PCM_FORMAT}. "
                f"The encodings are {', '.join(SAMPLE_BYTES)}."
            )
        return cls(match[1], int(match[2]), int(match[3]))


@dataclass(frozen=True)
class AudioSource:
    """A file, or a shell command that prints one."""

    location: str
    is_command: bool = False
    pcm_format: str = DEFAULT_PCM_FORMAT

    @property
    def headerless(self) -> PcmFormat | None:
        is_headerless = not self.is_command and self.location.lower().endswith(HEADERLESS_SUFFIXES)
        return PcmFormat.parse(self.pcm_format) if is_headerless else None

    def error(self, reason: str, cure: str = "Replace it, or leave it out.") -> AudioError:
        return AudioError(f"{self.location} {reason}. {cure}")


@dataclass(frozen=True)
class AudioInfo:
    sample_rate: int
    channels: int
    samples: int

    @property
    def seconds(self) -> float:
        return self.samples / self.sample_rate


def read_audio(source: AudioSource) -> tuple[np.ndarray, int]:
    """The samples, float32 (channels, time) within ±1, and their rate."""
    blocks, rates = zip(*stream_audio(source), strict=True)
    return np.concatenate(blocks, axis=1), rates[0]


def inspect_audio(source: AudioSource) -> AudioInfo:
    """Check the whole recording and measure it, without holding it in memory."""
    if pcm := source.headerless:
        with _opened(source) as (_, size):
            info = AudioInfo(pcm.sample_rate, pcm.channels, size // (SAMPLE_BYTES[pcm.encoding] * pcm.channels))
        check_limits(source.location, info.sample_rate, info.channels, info.seconds)
        return info
    shapes = [(rate, *block.shape) for block, rate in stream_audio(source)]
    return AudioInfo(shapes[0][0], shapes[0][1], sum(samples for _, _, samples in shapes))


def check_limits(what: str, rate: int, channels: int, seconds: float) -> None:
    if not LOWEST_RATE <= rate <= HIGHEST_RATE:
        raise AudioError(f"{what} has a rate of {rate:,} Hz. The limits are {LOWEST_RATE:,} and {HIGHEST_RATE:,}.")
    if channels > MOST_CHANNELS:
        raise AudioError(f"{what} has {channels:,} channels. The limit is {MOST_CHANNELS}.")
    if seconds > 3600 * MOST_HOURS:
        raise AudioError(f"{what} is longer than the limit of {MOST_HOURS} hours. Cut it into parts.")


def only_audio(files: list[Path]) -> list[Path]:
    return [file for file in files if file.suffix.lower() in AUDIO_SUFFIXES]


def find_audio(folder: Path) -> list[Path]:
    return only_audio(find_files(folder))


def find_files(folder: Path) -> list[Path]:
    """Every file below the folder, apart from hidden ones such as macOS's `._` companions."""
    found, visited = [], set()
    for parent, folders, names in os.walk(folder, followlinks=True):
        visited.add(os.path.realpath(parent))
        folders[:] = [f for f in folders if f[0] != "." and os.path.realpath(Path(parent, f)) not in visited]
        found += [Path(parent, name) for name in names if name[0] != "."]
    return sorted(found)


def stream_audio(source: AudioSource) -> Iterator[tuple[np.ndarray, int]]:
    """What `read_audio` gives, a few seconds at a time."""
    pcm = source.headerless
    options = (
        {"sample_rate": str(pcm.sample_rate), "ch_layout": f"{pcm.channels}c", "probesize": "32"}
        if pcm
        else dict(CONTAINER_OPTIONS)
    )
    demuxer, seconds = pcm.encoding if pcm else None, 0.0
    try:
        with (
            _opened(source) as (file, _),
            av.open(file, "r", format=demuxer, options=options, metadata_errors="ignore") as container,
        ):
            if not container.streams.audio:
                raise source.error("holds no audio")
            stream = container.streams.audio[0]
            # Without an encoder's header, which also sets the start time, an MP3's or AAC's length is a guess.
            guessed = container.format.name in ("mp3", "aac") and not stream.start_time
            promised = 0.0 if guessed or not stream.time_base else float((stream.duration or 0) * stream.time_base)
            to_float = av.AudioResampler("flt", frame_size=1 << 16)
            for frame in _converted(container.decode(stream), to_float):
                block = frame.to_ndarray().reshape(frame.samples, -1).T
                if not np.isfinite(block).all():
                    raise source.error("holds samples that are not numbers")
                seconds += frame.samples / frame.sample_rate
                check_limits(source.location, frame.sample_rate, len(block), max(seconds, promised))
                yield block, frame.sample_rate
    except (av.FFmpegError, ValueError) as error:
        raise source.error(
            f"is truncated, damaged or not audio of a known format ({getattr(error, 'strerror', error)})"
        ) from None
    if not seconds:
        raise source.error("is empty")
    if promised - seconds > TRUNCATION_SECONDS:
        raise source.error(f"is truncated: it holds {seconds:.2f} s of {promised:.2f} s")


def _converted(frames: Iterator[av.AudioFrame], resampler: av.AudioResampler) -> Iterator[av.AudioFrame]:
    for frame in frames:
        frame.pts = None
        yield from resampler.resample(frame)
    yield from resampler.resample(None)


@contextmanager
def _opened(source: AudioSource) -> Iterator[tuple[BinaryIO, int]]:
    file: BinaryIO
    if source.is_command:
        done = subprocess.run(["bash", "-o", "pipefail", "-c", source.location], capture_output=True)
        if done.returncode:
            raise source.error(f"failed: {done.stderr.decode(errors='replace').strip()[-200:]}", "Mend the command.")
        file = io.BytesIO(done.stdout)
    else:
        try:
            file = Path(source.location).open("rb")  # noqa: SIM115 - closed below
        except OSError as error:
            raise source.error(f"cannot be opened: {error.strerror}", "Check the path.") from None
    with file:
        size = file.seek(0, os.SEEK_END)
        file.seek(0)
        _check_size(source, file.read(8), size)
        file.seek(0)
        yield file, size


def _check_size(source: AudioSource, head: bytes, size: int) -> None:
    """FFmpeg reads a WAV or PCM file that was cut off without complaint."""
    if not size:
        raise source.error("is empty")
    if pcm := source.headerless:
        if size % (SAMPLE_BYTES[pcm.encoding] * pcm.channels):
            raise source.error("is truncated: it ends inside a sample", "Replace it, or check --pcm-format.")
    elif head.startswith(b"RIFF"):
        declared = int.from_bytes(head[4:], "little")
        written_to_a_pipe = declared >= 0x7FFF0000
        # Some writers count the 44-byte header twice.
        if declared > size + 64 and not written_to_a_pipe:
            raise source.error(f"is truncated: it has {size} of {declared + 8} bytes")
