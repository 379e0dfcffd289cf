"""How fast stage 5 decoded. Each job leaves its time beside its answers, so that results.json holds no chance."""

import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from leitai.files import read_json, write_json

TIMING_FORMAT_VERSION = 1


class Stopwatch:
    """It counts the processor's time, which other jobs on the machine disturb less than the clock's."""

    def __init__(self) -> None:
        self.audio_seconds = self.cpu_seconds = 0.0

    @contextmanager
    def decoding(self, audio_seconds: float) -> Iterator[None]:
        started = time.process_time()
        yield
        self.audio_seconds += audio_seconds
        self.cpu_seconds += time.process_time() - started

    def write(self, answers: Path, job: int) -> None:
        write_json(answers / f"timing.{job}.json", vars(self), TIMING_FORMAT_VERSION)


def decoding_speed(folders: Iterable[Path]) -> float | None:
    """Seconds of audio for each second of one core."""
    jobs = [read_json(path, TIMING_FORMAT_VERSION) for folder in folders for path in folder.glob("timing.*.json")]
    cpu_seconds = sum(job["cpu_seconds"] for job in jobs)
    return float(sum(job["audio_seconds"] for job in jobs) / cpu_seconds) if cpu_seconds else None
