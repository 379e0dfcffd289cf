"""A plain folder of recordings as a corpus."""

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
    speakers = ["" if split_of_folder(file.parent.name) else file.parent.name for file in files]
    by_speaker = len(set(speakers)) >= FEWEST_SPEAKERS
    utterances = [
        Utterance(
            file.as_posix(),
            AudioSource(str(path / file), pcm_format=options.pcm_format),
            str(path / file),
            speaker=speaker * by_speaker,
            split=split or "train" * any(splits),
        )
        for file, split, speaker in zip(files, splits, speakers, strict=True)
    ]
    return Corpus(path, "folder", utterances)
