"""`transcripts.jsonl` in a manifest folder: what each utterance says, for training and for each way of scoring."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from leitai.errors import UserError
from leitai.files import read_jsonl, write_jsonl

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


def read_transcripts(folder: Path) -> list[Transcript]:
    return [Transcript(**row) for row in read_jsonl(folder / TRANSCRIPTS_FILE)]


def write_transcripts(folder: Path, transcripts: list[Transcript]) -> None:
    write_jsonl(folder / TRANSCRIPTS_FILE, map(asdict, sorted(transcripts, key=lambda transcript: transcript.utt)))


def check_no_leak(card: dict[str, Any], summary: dict[str, Any], model: Path) -> None:
    """Stop where the model is known to have been trained on what these manifests hold out."""
    for layout, split in card["data"].get("trained_splits", []):
        if layout == summary["layout"] and split != summary["split"]:
            raise UserError(
                f"{model} was trained on this corpus's {split} split, whose training speakers are test speakers "
                f"in the {summary['split']} split. Keep to --split {split}, or use another model."
            )
    if summary["all_test"] and card["data"].get("digest") == summary["digest"]:
        raise UserError(
            f"{model} was trained on {summary['corpus']}, which names no splits, so its training rows would count as "
            "test. To try other searches, repeat the command that trained it, with --search and without --model."
        )
