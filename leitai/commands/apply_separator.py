"""`leitai apply` with a separator: each recording becomes a folder of sources."""

import itertools
from collections import Counter
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from leitai.audio import AudioSource, stream_audio
from leitai.commands.apply import printable
from leitai.commands.audio_outputs import audio_writer, relative_paths
from leitai.errors import UserError
from leitai.runtime.separator import Separator
from leitai.runtime.spectra import SOURCES
from leitai.separation.folders import is_mixture, source_name


class SeparatorApplier:
    def __init__(self, model: Path, files: list[Path], out: Path | None, threads: int) -> None:
        if not out:
            raise UserError("a separator writes audio. Name a folder for it with --out.")
        self.separator, self.out = Separator(model, threads), out
        folders = _output_folders([file for file in files if not file.is_dir()])
        self.names = {file: [own / source_name(k + 1) for k in range(SOURCES)] for file, own in folders.items()}
        self.outputs = [str(name) for names in self.names.values() for name in names]

    def answer(self, source: AudioSource) -> list[Path]:
        blocks, targets = stream_audio(source), [self.out / name for name in self.names[Path(source.location)]]
        first, rate = next(blocks)
        with ExitStack() as files:
            # In 16 bits, a faint source would be rounded to silence.
            writers = [files.enter_context(audio_writer(target, rate, 1, "PCM_24")) for target in targets]
            for sources in self.separator.separate(itertools.chain([first], (block for block, _ in blocks)), rate):
                for write, samples in zip(writers, sources, strict=True):
                    write(samples[None])
        return targets

    def report(self, file: Path, answer: list[Path]) -> tuple[dict[str, Any], list[str]]:
        return {"outputs": list(map(printable, answer))}, [f"{printable(file)}\t{printable(answer[0].parent)}"]

    def finish(self) -> None:
        """Each file is written as it is separated."""


def _output_folders(files: list[Path]) -> dict[Path, Path]:
    """Named after the file. `<name>/mixture.wav` gives `<name>`, so that the outputs can be scored as they lie."""
    own = relative_paths(files)
    names = [
        (path.parent if path.parent.name else Path(file.resolve().parent.name))
        if is_mixture(path)
        else path.with_suffix("")
        for file, path in zip(files, own, strict=True)
    ]
    uses = Counter(names)
    return {file: name if uses[name] == 1 else path for file, path, name in zip(files, own, names, strict=True)}
