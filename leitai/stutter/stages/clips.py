"""`clips.jsonl` in a manifest folder: each clip's labels and groups."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from leitai.files import stream_jsonl, write_jsonl

CLIPS_FILE = "clips.jsonl"


@dataclass(frozen=True)
class Clip:
    """One whose audio is unusable stays, and so counts as answered with no event."""

    utt: str
    split: str
    labels: list[int]  # none for a clip that is only decoded
    groups: dict[str, str]


def stream_clips(folder: Path) -> Iterator[Clip]:
    return (Clip(**row) for row in stream_jsonl(folder / CLIPS_FILE))


def read_clips(folder: Path) -> list[Clip]:
    return list(stream_clips(folder))


def write_clips(folder: Path, clips: list[Clip]) -> None:
    write_jsonl(folder / CLIPS_FILE, map(vars, sorted(clips, key=lambda clip: clip.utt)))
