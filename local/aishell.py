"""AISHELL-1 (OpenSLR 33).

data_aishell/transcript/aishell_transcript_v0.8.txt      id, then words
data_aishell/wav/{train,dev,test}/<speaker>/<id>.wav     once each speaker's archive is unpacked
"""

from pathlib import Path

from leitai.audio import AudioSource, find_audio
from leitai.data.corpus import Corpus, ReadOptions, Utterance
from leitai.data.splits import SPLITS
from leitai.errors import UserError
from leitai.files import numbered_lines

DESCRIPTION = "AISHELL-1: the folder data_aishell, or the one around it"
TRANSCRIPT = "transcript/aishell_transcript_v0.8.txt"


def matches(path: Path) -> bool:
    return any((folder / TRANSCRIPT).is_file() for folder in (path, path / "data_aishell"))


def read(path: Path, options: ReadOptions) -> Corpus:
    root = path if (path / TRANSCRIPT).is_file() else path / "data_aishell"
    recordings = {file.stem: (split, file) for split in SPLITS for file in find_audio(root / "wav" / split)}
    if not recordings:
        raise UserError(f"{root / 'wav'} holds no train folder with audio. In it, unpack each speaker's .tar.gz.")
    utterances = []
    for origin, line in numbered_lines(root / TRANSCRIPT, options.encoding):
        utt, *text = line.split()
        if utt in recordings:
            split, file = recordings[utt]
            audio, speaker = AudioSource(str(file)), file.parent.name
            utterances.append(Utterance(utt, audio, origin, speaker=speaker, split=split, text=" ".join(text)))
    return Corpus(path, "AISHELL-1", utterances, split="official")
