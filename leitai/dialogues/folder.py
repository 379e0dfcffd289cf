"""A folder of recordings as a corpus. An RTTM beside each is its reference, or RTTM files elsewhere name them."""

from pathlib import Path

from leitai.audio import AudioSource, find_files, only_audio
from leitai.data.corpus import ONLY_REFERENCE, Corpus, ReadOptions, Utterance
from leitai.data.rttm import read_rttm_files, rttm_name
from leitai.data.splits import split_of_folder
from leitai.dialogues.conversations import rttms_beside
from leitai.errors import UserError
from leitai.metrics.timeline import Segment

DESCRIPTION = "a folder of recordings and their RTTM files, perhaps below train/, dev/ and test/"


def matches(path: Path) -> bool:
    """Without RTTM files, a table in the folder is likelier to be what was meant."""
    files = find_files(path)
    suffixes = {file.suffix.lower() for file in files}
    return bool(only_audio(files)) and (".rttm" in suffixes or not suffixes & {".csv", ".tsv"})


def read(path: Path, options: ReadOptions) -> Corpus:
    files = find_files(path)
    sources = {file: AudioSource(str(file), pcm_format=options.pcm_format) for file in only_audio(files)}
    rttms = [file for file in files if file.suffix.lower() == ".rttm"]
    apart = not set(rttms) <= {beside for audio in sources.values() for beside in rttms_beside(audio)}
    recordings = []
    for file, audio in sources.items():
        split = next(filter(None, map(split_of_folder, file.relative_to(path).parts[:-1])), "")
        recording = rttm_name(file.stem) if apart else ""
        recordings.append(Utterance(file.stem, audio, str(file), recording=recording, split=split))
    if any(each.split for each in recordings) and (stray := next((e for e in recordings if not e.split), None)):
        raise UserError(f"{stray.origin} is in no train, dev or test folder, as others are. Move it into one.")
    if not apart:
        return Corpus(path, "folder", recordings)
    # An empty file says that nobody speaks in the recording of its name.
    named = {rttm_name(file.stem) for file in rttms} & {each.recording for each in recordings}
    turns: dict[str, list[Segment]] = {name: [] for name in named}
    turns |= read_rttm_files(rttms, options.encoding)
    return Corpus(path, "folder", recordings, references={ONLY_REFERENCE: turns})
