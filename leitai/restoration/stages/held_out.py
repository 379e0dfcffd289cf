"""The list of a folder of dev and test pairs, which can be read without lhotse."""

from pathlib import Path
from typing import Any, NamedTuple

from leitai.data.summary import DATA_FORMAT_VERSION, SUMMARY_FILE, read_summary
from leitai.files import write_json

CLEAN_SUFFIX = "_clean"  # of a set whose input is its target


class HeldOutPair(NamedTuple):
    set: str
    name: str  # empty if the corpus's audio is unusable
    utt: str
    kinds: tuple[str, ...]
    has_reference: bool

    def file(self, folder: Path, side: str) -> Path:
        return folder / self.set / side / self.name


def write_pairs(folder: Path, pairs: list[HeldOutPair], summary: dict[str, Any]) -> None:
    write_json(folder / SUMMARY_FILE, {**summary, "pairs": [pair._asdict() for pair in pairs]}, DATA_FORMAT_VERSION)


def read_pairs(folder: Path) -> list[HeldOutPair]:
    return [HeldOutPair(**{**row, "kinds": tuple(row["kinds"])}) for row in read_summary(folder)["pairs"]]
