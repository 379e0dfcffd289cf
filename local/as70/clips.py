"""The corpus as clips with five labels: from its label files or, if it has none, from its transcripts' mark-up.

ref/<id>.csv or Sed-ref/<id>.csv      Start,Stop,Category,Prolongation,Block,SoundRep,WordRep,Interjection,Text
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from leitai.audio import AudioSource, find_files
from leitai.data.corpus import Corpus, ReadOptions, Utterance
from leitai.data.delimited import read_table
from leitai.data.speaker_splits import read_speaker_split
from leitai.errors import UserError, some_of
from leitai.stutter.events import KINDS
from leitai.stutter.labels import labels_in
from local.as70 import layout

DESCRIPTION = "an AS-70 release: a folder with, at any depth, the recordings and files such as 0001.csv or D0001_A.txt"
LABEL_FILE = re.compile(r"(\d{4})\.csv", re.IGNORECASE)
HEADER = ("start", "stop", "category")
CHALLENGE_TRAIN_CLIPS = 26_659


def matches(path: Path) -> bool:
    return layout.matches(path) or any(LABEL_FILE.fullmatch(file.name) for file in find_files(path))


def read(path: Path, options: ReadOptions) -> Corpus:
    split_name = options.split.lower() or "challenge"
    files, listed = find_files(path), read_speaker_split(split_name)
    tables: dict[str, Path] = {}
    for file in (file for file in files if LABEL_FILE.fullmatch(file.name) and file.stem in listed):
        if (other := tables.setdefault(file.stem, file)).read_bytes() != file.read_bytes():
            raise UserError(f"{file} and {other} differ. Keep one version of the labels under --corpus.")
    if not tables:
        corpus = layout.read(path, options)
        note = "there are no label files, so each transcript line is a clip. Scores do not compare with published ones."
        return replace(corpus, notes=[*corpus.notes, note])

    recordings, utterances = layout.find_recordings(files), []
    for speaker in sorted(tables.keys() & listed.keys()):
        audio = AudioSource(str(recordings.get(speaker, path / "audio" / f"{speaker}.wav")))
        for clip in _clips(tables[speaker], audio, options):
            clip.speaker, (clip.columns["severity"], clip.split) = speaker, listed[speaker]
            utterances += [clip] * ((clip.split, clip.columns["kind"]) != ("test", "B"))
    notes = layout.speaker_notes(listed.keys(), tables.keys())
    if unlabelled := sorted(recordings.keys() - tables.keys()):
        notes.append(f"{len(unlabelled)} recording(s) have no label file, and are not used: {some_of(unlabelled, 4)}")
    expected = {"train": CHALLENGE_TRAIN_CLIPS} if split_name == "challenge" else {}
    return Corpus(path, "as70", utterances, expected, notes, split=split_name)


def _clips(file: Path, audio: AudioSource, options: ReadOptions) -> Iterator[Utterance]:
    table = read_table(file, HEADER[:1], options.encoding, open_ended=True)
    if not table or not set(HEADER) <= set(table.columns):
        raise UserError(f"{file} lacks the header Start,Stop,Category,Prolongation,...")
    for number, row in enumerate(table.rows):
        kind = row["category"].upper()
        try:
            start, end = (float(row[name].replace(",", ".")) for name in ("start", "stop"))
        except ValueError:
            start = end = -1
        if not (0 <= start < 1e6 and 0 <= end < 1e6) or kind not in layout.NAMES:
            raise UserError(f"{row.origin}: expected the start and the end in seconds, and then A, B or P")
        columns = dict(zip(KINDS, map(str, labels_in(row.cells, row.origin)), strict=False))  # a blind test has none
        columns |= {"kind": kind, "scenario": layout.NAMES[kind].partition("_")[0]}
        yield Utterance(f"{file.stem}-{number:05}", audio, row.origin, start, end, text=row["text"], columns=columns)
