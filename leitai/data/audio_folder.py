"""A plain folder of recordings as a corpus."""

import os
from pathlib import Path

from leitai.audio import AudioSource, find_audio
from leitai.data.corpus import Corpus, ReadOptions, Utterance
from leitai.data.splits import split_of_folder

DESCRIPTION = "a folder of clean audio, best with a folder for each speaker"
FEWEST_SPEAKERS = 3


def matches(path: Path) -> bool:
    return bool(find_audio(path))


def read(path: Path, options: ReadOptions) -> Corpus:
    files = [file.relative_to(path) for file in find_audio(path)]
    splits = [next(filter(None, map(split_of_folder, file.parts[:-1])), "") for file in files]
    utterances = [
        Utterance(
            file.as_posix(),
            AudioSource(str(path / file), pcm_format=options.pcm_format),
            str(path / file),
            speaker=speaker,
            split=split or "train" * any(splits),
        )
        for file, split, speaker in zip(files, splits, _speakers(files), strict=True)
    ]
    return Corpus(path, "folder", utterances)


def _speakers(files: list[Path]) -> list[str]:
    """The highest folders of which there are enough, so that one speaker's sessions or chapters stay together."""
    folders = [[name for name in file.parts[:-1] if not split_of_folder(name)] for file in files]
    shared = len(os.path.commonprefix(folders))  # noqa: RUF071 - of lists, so name by name
    for depth in range(shared + 1, max(map(len, folders)) + 1):
        if len(set(names := ["/".join(own[shared:depth]) for own in folders])) >= FEWEST_SPEAKERS:
            return names
    return [""] * len(files)
