"""`leitai apply` with a detector of stuttering events."""

from pathlib import Path
from typing import Any

from leitai.audio import AudioSource, stream_audio
from leitai.commands.apply import output_names, printable
from leitai.files import write_json, write_lines
from leitai.runtime.frontend import mono_blocks
from leitai.stutter.detector import Detector
from leitai.stutter.events import NAMES, Event
from leitai.stutter.reports import per_minute, textgrid_lines

EVENTS_FORMAT_VERSION = 1


class DetectorApplier:
    def __init__(self, model: Path, files: list[Path], out: Path | None, threads: int) -> None:
        self.detector, self.out, self.names = Detector(model, threads), out, output_names(files)
        self.outputs = [name + suffix for name in self.names.values() for suffix in (".json", ".TextGrid")]

    def answer(self, source: AudioSource) -> tuple[list[Event], float]:
        return self.detector.events(mono_blocks(stream_audio(source), self.detector.frontend))

    def report(self, file: Path, answer: tuple[list[Event], float]) -> tuple[dict[str, Any], list[str]]:
        events, seconds = answer[0], max(round(answer[1], 3), 0.001)
        name, rates = printable(file), per_minute(events, seconds)
        record = {"seconds": seconds, "events": [event._asdict() for event in events], "per_minute": rates}
        if self.out:
            write_json(self.out / f"{self.names[file]}.json", {"file": name, **record}, EVENTS_FORMAT_VERSION)
            write_lines(self.out / f"{self.names[file]}.TextGrid", textgrid_lines(events, seconds))
        lines = [f"{name}\t{event.start:.2f}\t{event.end:.2f}\t{NAMES[event.kind]}" for event in events]
        return record, [
            *lines,
            f"{name}\ta minute: " + ", ".join(f"{NAMES[kind]} {rate:.1f}" for kind, rate in rates.items()),
        ]

    def finish(self) -> None:
        """Each file's answers are written as soon as they are known."""
