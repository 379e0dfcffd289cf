"""The baseline's JSON lists, such as MUSIC21_dev.json: each talker or instrument, with its files."""

import json
from pathlib import Path

from leitai.audio import AudioSource
from leitai.data.corpus import Corpus, ReadOptions, Utterance
from leitai.errors import UserError
from leitai.files import read_lines
from local.lists import listed_file

DESCRIPTION = "a JSON object that maps each talker or instrument to a list of files"
LIST_SUFFIX = ".json"


def matches(path: Path) -> bool:
    return path.is_file() and path.suffix.lower() == LIST_SUFFIX


def read(path: Path, options: ReadOptions) -> Corpus:
    """The name of the list says nothing of a split: the baseline trains on those that are called `_dev`."""
    try:
        groups = json.loads("\n".join(read_lines(path, options.encoding)))
        files = [(name, listed_file(path, cell)) for name, cells in groups.items() for cell in [] + cells]  # noqa: RUF005 - a string is no list
    except (ValueError, TypeError, AttributeError):
        raise UserError(f"{path} is not {DESCRIPTION}.") from None
    utterances = [
        Utterance(f"{name}/{file.stem}", AudioSource(str(file), pcm_format=options.pcm_format), str(path), speaker=name)
        for name, file in dict.fromkeys(files)
    ]
    return Corpus(path, "lists", utterances)
