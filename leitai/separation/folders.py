"""A mixture's folder: `source1.wav`, `source2.wav` and so on, with `mixture.wav` beside references."""

import re
from pathlib import Path

import numpy as np
import soundfile

from leitai.audio import only_audio
from leitai.errors import UserError
from leitai.runtime.spectra import SAMPLE_RATE

MIXTURE_FILE = "mixture.wav"
KINDS_FILE = "kinds.tsv"  # beside the folders of a set


def source_number(file: Path) -> int | None:
    match = re.fullmatch(r"source[-_ ]?(\d+)", file.stem.lower())
    return int(match[1]) if match else None


def source_name(number: int) -> str:
    return f"source{number}.wav"


def source_files(folder: Path) -> list[Path]:
    found: dict[int, Path] = {}
    for file in only_audio(sorted(folder.glob("*"))):
        if (number := source_number(file)) is not None and (other := found.setdefault(number, file)) != file:
            raise UserError(f"{other} and {file} are both source {number}. Keep one.")
    return [found[number] for number in sorted(found)]


def is_mixture(file: Path) -> bool:
    return file.stem.lower() == "mixture"


def is_reference(file: Path) -> bool:
    return source_number(file) is not None and mixture_file(file.parent) is not None


def mixture_file(folder: Path) -> Path | None:
    return next((file for file in only_audio(sorted(folder.glob("*"))) if is_mixture(file)), None)


def write_sources(folder: Path, sources: np.ndarray, subtype: str) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for number, samples in enumerate(sources, start=1):
        soundfile.write(folder / source_name(number), samples, SAMPLE_RATE, subtype)
