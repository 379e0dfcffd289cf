"""`transcripts.jsonl` in a manifest folder: what each utterance says, for training and for each way of scoring."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from leitai.files import stream_jsonl, write_jsonl

TRANSCRIPTS_FILE = "transcripts.jsonl"
DECODED = ("dev", "test")


@dataclass(frozen=True)
class Transcript:
    """One whose audio is unusable stays, and so counts as deleted."""

    utt: str
    split: str
    seconds: float
    text: str  # to train on
    references: dict[str, str]  # by version, the headline's first; none where the utterance is not scored
    groups: dict[str, str]  # its speaker and, where known, severity and scenario
    events: list[int] = field(default_factory=list)  # its stuttering labels, where its text has mark-up rules


def stream_transcripts(folder: Path) -> Iterator[Transcript]:
    return (Transcript(**row) for row in stream_jsonl(folder / TRANSCRIPTS_FILE))


def read_transcripts(folder: Path) -> list[Transcript]:
    return list(stream_transcripts(folder))


def write_transcripts(folder: Path, transcripts: list[Transcript]) -> None:
    write_jsonl(folder / TRANSCRIPTS_FILE, map(vars, sorted(transcripts, key=lambda transcript: transcript.utt)))
