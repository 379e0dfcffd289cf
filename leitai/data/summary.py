"""The small files of a manifest folder, which can be read without lhotse."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from leitai.files import read_json, read_jsonl, write_jsonl

DATA_FORMAT_VERSION = 1
RESULTS_FORMAT_VERSION = 1
SUMMARY_FILE = "summary.json"
REFERENCES_FILE = "references.jsonl"
# A step that goes on past bad items lists them in this file, and the recipe then ends with a failure status.
PROBLEMS_FILE = "problems.txt"


@dataclass(frozen=True)
class Reference:
    """The right answer for an utterance. One whose audio is unusable keeps it, and so counts as an error."""

    utt: str
    label: str
    speaker: str
    split: str
    fold: str
    length: str  # long or short


def read_summary(folder: Path) -> dict[str, Any]:
    return read_json(folder / SUMMARY_FILE, DATA_FORMAT_VERSION)


def same_data(sets: dict[str, Any], folder: Path) -> bool:
    """Whether a summary's `sets` have the utterances and labels of the folder's, split alike."""
    ours, theirs = ({split: s[split]["digest"] for split in s} for s in (read_summary(folder)["sets"], sets))
    return ours == theirs


def set_digests(summary: dict[str, Any]) -> dict[str, str]:
    return {split: own["digest"] for split, own in summary["sets"].items() if "digest" in own}


def read_references(folder: Path) -> list[Reference]:
    return [Reference(**row) for row in read_jsonl(folder / REFERENCES_FILE)]


def write_references(folder: Path, references: list[Reference]) -> None:
    write_jsonl(folder / REFERENCES_FILE, map(vars, references))
