"""Lists of speakers by severity and split, as in the StutteringSpeech challenge's `level_split.json`."""

import json
from pathlib import Path
from typing import NamedTuple

from leitai.errors import UserError
from leitai.files import read_lines
from leitai.tree import ROOT

FOLDER = ROOT / "conf" / "speaker_splits"


class Listed(NamedTuple):
    severity: str
    split: str


def split_names() -> list[str]:
    return sorted(path.stem for path in FOLDER.glob("*.json"))


def read_speaker_split(name: str) -> dict[str, Listed]:
    """By speaker. `name` is one of `split_names`, or a file."""
    path = FOLDER / f"{name.lower()}.json" if name.lower() in split_names() else Path(name)
    if not path.is_file():
        raise UserError(f"--split {name}: expected {' or '.join(split_names())}, or a level_split.json")
    try:
        levels = json.loads("\n".join(read_lines(path)))
        entries = [
            (str(s), Listed(level, split)) for level in levels for split, who in levels[level].items() for s in who
        ]
    except (ValueError, TypeError, AttributeError):
        raise UserError(f'{path} is not JSON of the form {{"mild": {{"test": ["0051"]}}}}') from None
    if len(speakers := dict(entries)) < len(entries):
        raise UserError(f"{path} lists a speaker twice. Keep each in one place.")
    return speakers
