"""Corpora of noises and of room responses: a folder of audio, or a table."""

from functools import lru_cache
from pathlib import Path
from typing import TypeVar

import numpy as np

from leitai.audio import AudioSource, find_audio, inspect_audio, only_audio, read_audio
from leitai.data import table
from leitai.data.splits import SPLIT_NAMES
from leitai.data.summary import SUMMARY_FILE, read_summary
from leitai.errors import UserError
from leitai.runtime.frontend import resample

HOLD_OUT_EVERY = 10
Item = TypeVar("Item")


def listed_sounds(corpus: Path, encoding: str = "utf-8") -> list[tuple[str, str]]:
    """Each file with its split, which is `train` unless a table says otherwise."""
    if only_audio([corpus]) and corpus.is_file():
        return [(str(corpus), "train")]
    if not table.matches(corpus):
        return [(str(file), "train") for file in find_audio(corpus)]
    folder, index = table.open_index(corpus, encoding)
    return [(table.audio_path(folder, r["file"]), SPLIT_NAMES.get(r["split"].lower(), "train")) for r in index.rows]


def sound_files(corpus: Path | None, split: str = "train") -> list[str]:
    """The split's files or, where it has none, the training files. A bad file stops the run before it starts."""
    if corpus is None:
        return []
    sounds = listed_sounds(corpus)
    files = [file for file, own in sounds if own == split] or [file for file, own in sounds if own == "train"]
    if not files:
        raise UserError(f"{corpus} holds no audio to augment with. Name a folder of audio files, or a table of them.")
    for file in files:
        inspect_audio(AudioSource(file))
    return files


def sounds_of_split(corpus: Path | None, split: str) -> list[str]:
    files = sound_files(corpus, split)
    return files if corpus is None or names_splits(corpus) else share_of_split(files, split)


def names_splits(corpus: Path) -> bool:
    return any(split != "train" for _, split in listed_sounds(corpus))


def share_of_split(items: list[Item], split: str) -> list[Item]:
    """Every tenth goes to dev and the next to test, so that both are unheard. Fewer than three are shared by all."""
    splits = {0: "dev", 1: "test"}
    own = [item for index, item in enumerate(items) if splits.get(index % HOLD_OUT_EVERY, "train") == split]
    return own if len(items) > len(splits) else items


def rooms_of(corpus: Path, encoding: str = "utf-8") -> dict[str, tuple[str, str]]:
    """The room and the microphone pair of each response that a table names them for."""
    if only_audio([corpus]) or not table.matches(corpus):
        return {}
    folder, index = table.open_index(corpus, encoding)
    return {
        table.audio_path(folder, row["file"]): (row["room"] or row["class"], row["mic_pair"] or row["mic pair"])
        for row in index.rows
    }


def corpus_name(corpus: str) -> str:
    """A table that stage 1 made goes by the name of what it lists."""
    return str(read_summary(Path(corpus))["name"]) if Path(corpus, SUMMARY_FILE).is_file() else corpus


@lru_cache(maxsize=256)
def read_sound(file: str, sample_rate: int) -> np.ndarray:
    """Its first channel."""
    audio, rate = read_audio(AudioSource(file))
    return resample(np.ascontiguousarray(audio[0]), rate, sample_rate)
