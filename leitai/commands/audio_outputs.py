"""Where `leitai apply` writes audio, and how."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import soundfile

from leitai.errors import UserError
from leitai.files import replacing

MOST_WAV_BYTES = 2**32 - 1  # its header cannot count further, and players would drop the rest


def relative_paths(files: list[Path]) -> list[Path]:
    """Folders are kept, below the one that holds all the files."""
    places = [Path(os.path.abspath(file)) for file in files]  # noqa: PTH100 - links keep their names
    top = os.path.commonpath([place.parent for place in places]) if places else ""
    return [place.relative_to(top) for place in places]


@contextmanager
def audio_writer(target: Path, rate: int, channels: int, subtype: str) -> Iterator[Callable[[np.ndarray], None]]:
    """A function that appends (channels, time). The file appears once it is whole."""
    kind = target.suffix[1:].upper()
    with (
        replacing(target) as temporary,
        soundfile.SoundFile(os.fsencode(temporary), "w", rate, channels, subtype, format=kind) as file,
    ):

        def write(block: np.ndarray) -> None:
            file.write(block.T)
            if kind == "WAV" and temporary.stat().st_size > MOST_WAV_BYTES:
                raise UserError(f"{target} would pass the 4 GB that a WAV file holds. Cut the recording in two.")

        yield write
