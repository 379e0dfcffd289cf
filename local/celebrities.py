"""VoxCeleb 1 and 2, and CN-Celeb 1 and 2, as they unpack: a folder `idNNNNN` for each speaker.

VoxCeleb has a folder for each video below that. lhotse has no reader for CN-Celeb, and its VoxCeleb reader downloads
a trial list into the current directory and cannot read VoxCeleb 2's M4A files without torchaudio.
"""

from pathlib import Path

from leitai.audio import AudioSource, find_audio
from leitai.data.corpus import Corpus, ReadOptions, Utterance

DESCRIPTION = "VoxCeleb or CN-Celeb: the folder above the speakers' idNNNNN folders"
SPEAKER_FOLDER = "id" + "[0-9]" * 5
DEEPEST = 3  # as in VoxCeleb2/dev/aac/id00012, with one folder to spare


def matches(path: Path) -> bool:
    return bool(_speaker_folders(path))


def read(path: Path, options: ReadOptions) -> Corpus:
    files = [(folder, file) for folder in _speaker_folders(path) for file in find_audio(folder)]
    # People convert VoxCeleb 2 to WAV and keep both.
    once = {file.relative_to(path).with_suffix("").as_posix(): (folder, file) for folder, file in files}
    utterances = [
        Utterance(name, AudioSource(str(file)), str(file.parent), speaker=folder.name)
        for name, (folder, file) in once.items()
    ]
    by_video = any(file.parent != folder for folder, file in files)
    return Corpus(path, "VoxCeleb" if by_video else "CN-Celeb", utterances)


def _speaker_folders(path: Path) -> list[Path]:
    for depth in range(DEEPEST + 1):
        if folders := sorted(path.glob("*/" * depth + SPEAKER_FOLDER + "/")):
            return folders
    return []
