"""`leitai apply` with a restorer: files into a folder, or PCM from standard input to standard output."""

import io
import itertools
import os
import sys
from argparse import Namespace
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import soundfile

from leitai.audio import SAMPLE_BYTES, AudioSource, PcmFormat, stream_audio
from leitai.commands.apply import printable
from leitai.commands.audio_outputs import audio_writer, relative_paths
from leitai.errors import UserError
from leitai.runtime.restorer import Restorer, resampler, with_ending

RATES = (4000, 384000)
SUBTYPES = {"u8": "PCM_U8", "s8": "PCM_S8", "alaw": "ALAW", "mulaw": "ULAW", "f32": "FLOAT"} | {
    f"s{bits}": f"PCM_{bits}" for bits in (16, 24, 32)
}
FINER_THAN_16_BITS = ("PCM_24", "PCM_32", "FLOAT", "DOUBLE")


class RestorerApplier:
    def __init__(self, model: Path, files: list[Path], options: Namespace, threads: int) -> None:
        _check(options)
        if not options.out:
            raise UserError("a restorer writes audio. Name a folder for it with --out.")
        self.restorer, self.options = Restorer(model, threads), options
        self.names = _output_names([file for file in files if not file.is_dir()])
        self.outputs = list(self.names.values())

    def answer(self, source: AudioSource) -> Path:
        blocks = stream_audio(source)
        first, rate = next(blocks)
        subtype, target = _subtype(source), self.options.out / self.names[Path(source.location)]
        audio = itertools.chain([first], (block for block, _ in blocks))
        with audio_writer(target, self.options.rate or rate, len(first), subtype) as write:
            for block in _restored(self.restorer, audio, rate, len(first), subtype, self.options):
                write(block)
        return Path(target)

    def report(self, file: Path, answer: Path) -> tuple[dict[str, Any], list[str]]:
        return {"outputs": [printable(answer)]}, [f"{printable(file)}\t{printable(answer)}"]

    def finish(self) -> None:
        """Each file is written as it is restored."""


def filter_pcm(model: Path, pcm: PcmFormat, options: Namespace) -> int:
    _check(options)
    if options.out or options.json:
        raise UserError("- sends PCM to standard output, so it goes with neither --out nor --json")
    subtype = SUBTYPES[pcm.encoding.removesuffix("le").removesuffix("be")]
    raw = {"format": "RAW", "subtype": subtype, "endian": "BIG" if pcm.encoding.endswith("be") else "LITTLE"}

    def blocks() -> Iterator[np.ndarray]:
        size, waiting = SAMPLE_BYTES[pcm.encoding] * pcm.channels, b""
        for number, chunk in enumerate(iter(lambda: os.read(sys.stdin.fileno(), 1 << 16), b"")):
            if not number and chunk.startswith((b"RIFF", b"fLaC", b"OggS")):
                raise UserError("standard input has a header. Send raw PCM as --pcm-format says, or name the file.")
            waiting += chunk
            whole = len(waiting) // size * size
            file, waiting = io.BytesIO(waiting[:whole]), waiting[whole:]
            shape = {"samplerate": pcm.sample_rate, "channels": pcm.channels}
            block = soundfile.read(file, dtype="float32", always_2d=True, **shape, **raw)[0].T
            if not np.isfinite(block).all():
                raise UserError("standard input holds samples that are not numbers. Check --pcm-format.")
            yield block
        if waiting:
            raise UserError("standard input ends inside a sample. Check --pcm-format.")

    for block in _restored(Restorer(model), blocks(), pcm.sample_rate, pcm.channels, subtype, options):
        soundfile.write(file := io.BytesIO(), block.T, pcm.sample_rate, **raw)
        sys.stdout.buffer.write(file.getvalue())
        sys.stdout.buffer.flush()
    return 0


def _check(options: Namespace) -> None:
    if options.strength is not None and not 0 <= options.strength <= 1:
        raise UserError(f"--strength {options.strength:g}: it runs from 0, which changes nothing, to 1")
    if options.rate is not None and not RATES[0] <= options.rate <= RATES[1]:
        raise UserError(f"--rate {options.rate}: give it in Hz, such as 44100")


def _restored(
    restorer: Restorer, blocks: Iterable[np.ndarray], rate: int, channels: int, subtype: str, options: Namespace
) -> Iterator[np.ndarray]:
    to_output = resampler(rate, options.rate or rate, channels)
    resampled = (to_output(block, last) for block, last in with_ending(blocks, channels))
    strength = 1.0 if options.strength is None else options.strength
    return restorer.restore(resampled, options.rate or rate, channels, strength, subtype not in ("FLOAT", "DOUBLE"))


def _subtype(source: AudioSource) -> str:
    try:
        own = soundfile.info(os.fsencode(source.location)).subtype
    except (soundfile.SoundFileError, TypeError):  # the first for what only FFmpeg reads, the second for .raw
        return "PCM_16"
    return str(own) if own in FINER_THAN_16_BITS else "PCM_16"


def _output_names(files: list[Path]) -> dict[Path, str]:
    """FLAC stays FLAC, and the rest becomes WAV."""
    own = relative_paths(files)
    names = [path if path.suffix.lower() in (".wav", ".flac") else path.with_suffix(".wav") for path in own]
    uses = Counter(names)
    return {
        file: str(name) if uses[name] == 1 or name == path else f"{path}.wav"
        for file, path, name in zip(files, own, names, strict=True)
    }
