"""What every corpus reader returns."""

from dataclasses import dataclass, field
from pathlib import Path

from leitai.audio import DEFAULT_PCM_FORMAT, AudioSource
from leitai.metrics.timeline import Segment

ONLY_REFERENCE = "reference"


@dataclass(frozen=True)
class ReadOptions:
    label: str = "label"  # empty where the task has no class label
    encoding: str = "utf-8"
    pcm_format: str = DEFAULT_PCM_FORMAT
    allow_commands: bool = False
    split: str = ""  # which of a corpus's published speaker splits
    transcripts: bool = False  # whether the text is what is learnt and scored


@dataclass
class Utterance:
    """An empty string is a field that the corpus does not give."""

    id: str
    audio: AudioSource
    origin: str  # the file and line that messages name
    start: float = 0.0
    end: float | None = None
    channel: int | None = None
    recording: str = ""
    speaker: str = ""
    split: str = ""
    label: str = ""
    text: str = ""
    columns: dict[str, str] = field(default_factory=dict)


@dataclass
class Corpus:
    path: Path
    layout: str
    utterances: list[Utterance]
    expected_counts: dict[str, int] = field(default_factory=dict)  # utterances by split, for an official release
    notes: list[str] = field(default_factory=list)
    # Who speaks when, by recording, where the corpus says so apart from its utterances. Each version has a name.
    references: dict[str, dict[str, list[Segment]]] = field(default_factory=dict)
    expected_recordings: dict[str, int] = field(default_factory=dict)
    split: str = ""  # the name of the published split that the utterances follow, which then stays as it is
    counts: list[list[str]] = field(default_factory=list)  # a table of its own counts, beside the published ones
