"""`leitai apply` with a diarization model."""

import sys
from pathlib import Path
from typing import Any

from leitai.audio import AudioSource
from leitai.commands.apply import output_names
from leitai.data.rttm import rttm_lines
from leitai.diarization.diarizer import Diarizer
from leitai.diarization.settings import SpeakerCount
from leitai.files import write_lines
from leitai.metrics.timeline import Segment


class DiarizerApplier:
    def __init__(
        self, model: Path, files: list[Path], out: Path | None, method: str | None, speakers: str | None, threads: int
    ) -> None:
        self.count = None if speakers is None else SpeakerCount.parse(speakers)
        self.diarizer, self.out = Diarizer(model, threads), out
        self.method = method or self.diarizer.methods[0]
        self.diarizer.check_method(self.method)
        self.names = output_names(files)
        self.outputs = [f"{name}.rttm" for name in self.names.values()]
        if self.count is None and self.diarizer.card["speakers"] != "free":
            assumed = self.diarizer.card["speakers"]
            print(f"note: this model assumes {assumed} speaker(s). --speakers says otherwise.", file=sys.stderr)

    def answer(self, source: AudioSource) -> list[Segment]:
        return self.diarizer(source, [self.method], self.count)[self.method]

    def report(self, file: Path, answer: list[Segment]) -> tuple[dict[str, Any], list[str]]:
        lines = rttm_lines({self.names[file]: answer})
        if self.out:
            write_lines(self.out / f"{self.names[file]}.rttm", lines)
        if not answer:
            print(f"note: no speech was found in {file}", file=sys.stderr)
        return {"segments": [{"start": start, "end": end, "speaker": name} for start, end, name in answer]}, lines

    def finish(self) -> None:
        """Each file's RTTM is written as soon as it is known."""
