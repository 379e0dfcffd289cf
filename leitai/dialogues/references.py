"""The references of a `dialogues` manifest folder, which can be read without lhotse."""

from pathlib import Path

from leitai.data.rttm import read_rttm
from leitai.data.summary import read_summary
from leitai.errors import UserError, nearest
from leitai.metrics.timeline import Segment


def reference_file(folder: Path, split: str, version: str) -> Path:
    return folder / f"{split}.{version}.rttm"


def chosen_version(folder: Path, asked: str) -> str:
    """By default, the corpus's usual one."""
    versions = read_summary(folder)["references"]
    if asked and asked not in versions:
        raise UserError(f"--reference {asked}: this corpus has {', '.join(versions)}. {nearest(asked, versions)}")
    return asked or str(versions[0])


def read_reference(folder: Path, split: str, version: str) -> dict[str, list[Segment]]:
    """Every labelled recording of the split, even one without speech or with unusable audio."""
    turns = read_rttm(reference_file(folder, split, version))
    return {name: turns.get(name, []) for name in read_summary(folder)["sets"][split]["labelled"]}
