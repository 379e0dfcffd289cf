"""The list of a folder of dev and test mixtures, which can be read without lhotse."""

from pathlib import Path
from typing import Any, NamedTuple

from leitai.data.summary import DATA_FORMAT_VERSION, SUMMARY_FILE, read_summary
from leitai.files import write_json

# A set is named after its split and one of these. Without one, it follows the official mono recipe.
PAIR_SUFFIX = "_2mic"
FIRST_SUFFIX = "_first"  # after PAIR_SUFFIX: the same mixtures, of which the model hears only the first microphone
RELEASE_SUFFIX, RECORDED_SUFFIX = "_release", "_recorded"


class HeldOutMixture(NamedTuple):
    set: str
    name: str
    kinds: tuple[str, ...]  # of each reference; empty where the corpus does not say
    usable: bool = True

    def folder(self, root: Path) -> Path:
        return root / self.set.removesuffix(FIRST_SUFFIX) / self.name


def write_mixtures(folder: Path, mixtures: list[HeldOutMixture], summary: dict[str, Any]) -> None:
    rows = [mixture._asdict() for mixture in mixtures]
    write_json(folder / SUMMARY_FILE, {**summary, "mixtures": rows}, DATA_FORMAT_VERSION)


def read_mixtures(folder: Path) -> list[HeldOutMixture]:
    return [HeldOutMixture(**{**row, "kinds": tuple(row["kinds"])}) for row in read_summary(folder)["mixtures"]]
