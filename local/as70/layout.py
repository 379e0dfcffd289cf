"""The corpus in either release. Files are found by their names, at any depth and in any letter case.

the authors':     <id>/meeting_01.wav    <id>/D<id>_A.txt, D<id>_B.txt, P<id>.txt
the challenge's:  Audio/<id>.wav         Annotation/<id>/ with the same three files

A is the interviewee, B the interviewer, and P the interviewee reading commands. A line is a start, an end and text.
"""

import math
import re
from collections import Counter
from collections.abc import Iterator, Set
from pathlib import Path

from leitai.audio import AudioSource, find_files, only_audio
from leitai.data.corpus import Corpus, ReadOptions, Utterance
from leitai.data.delimited import split_line
from leitai.data.speaker_splits import read_speaker_split
from leitai.data.splits import SPLITS
from leitai.errors import UserError, some_of
from leitai.files import numbered_lines
from leitai.metrics.cer import tokens
from leitai.recognition.stages.prepare import OFFICIAL_REFERENCE
from local.as70.markup import with_marks_apart
from local.as70.official_text import official_reference

DESCRIPTION = "an AS-70 release: a folder that holds, at any depth, the recordings and files such as D0001_A.txt"
TRANSCRIPT = re.compile(r"D(\d{4})_([AB])\.txt|P(\d{4})\.txt", re.IGNORECASE)
NAMES = {"A": "conversation_A", "B": "conversation_B", "P": "command"}
SAMPLE_RATE = 16000
# Lines, hours and the scorer's tokens with spaces kept, in the challenge's split.
PUBLISHED = {
    "train": {"A": (5938, 13.23, 156_341), "B": (3173, 6.93, 79_103), "P": (14_324, 11.02, 103_180)},
    "dev": {"A": (989, 1.82, 23_162), "B": (708, 1.30, 14_741), "P": (2206, 1.86, 15_527)},
    "test": {"A": (2940, 5.65, 72_922), "B": (1353, 2.50, 30_244), "P": (5619, 4.88, 46_731)},
}
PAPER_TEST_TOKENS = 95_442


def matches(path: Path) -> bool:
    return any(TRANSCRIPT.fullmatch(file.name) for file in find_files(path))


def read(path: Path, options: ReadOptions) -> Corpus:
    split_name = options.split.lower() or "challenge"
    listed, files = read_speaker_split(split_name), find_files(path)
    transcripts, recordings = _transcripts(files), find_recordings(files)
    utterances = []
    for speaker in sorted(transcripts.keys() & listed.keys()):
        severity, split = listed[speaker]
        audio = AudioSource(str(recordings.get(speaker, path / "Audio" / f"{speaker}.wav")))
        lines = ((kind, line) for kind, file in sorted(transcripts[speaker].items()) for line in _lines(file, options))
        for number, (kind, (origin, start, end, text)) in enumerate(lines):
            columns = {"severity": severity, "scenario": NAMES[kind].partition("_")[0], "kind": kind}
            columns["annotation"] = text
            columns[OFFICIAL_REFERENCE] = official_reference(text, keep_spaces=split == "test")
            utt, text = f"{speaker}/{NAMES[kind]}_{number:04}", with_marks_apart(text)
            utterances.append(
                Utterance(utt, audio, origin, start, end, None, speaker, speaker, split, "", text, columns)
            )

    counts = _counts(utterances, split_name)
    notes = speaker_notes(listed.keys(), transcripts.keys())
    if partial := sorted(speaker for speaker, own in transcripts.items() if len(own) < len(NAMES)):
        notes.append(f"{len(partial)} speaker(s) lack one of the three transcripts: {some_of(partial, 4)}")
    used = [u for u in utterances if (u.split, u.columns["kind"]) != ("test", "B")]
    expected = {s: sum(n for k, (n, _, _) in PUBLISHED[s].items() if (s, k) != ("test", "B")) for s in SPLITS}
    return Corpus(
        path, "as70", used, expected if split_name == "challenge" else {}, notes, split=split_name, counts=counts
    )


def speaker_notes(listed: Set[str], found: Set[str]) -> list[str]:
    notes = ["the test set leaves out the interviewers (B), as the published scores do"]
    for speakers, what in (
        (listed - found, "of the split are not in the corpus, so scores may not compare"),
        (found - listed, "are not in the split, and are not used"),
    ):
        notes += [f"{len(speakers)} speaker(s) {what}: {some_of(sorted(speakers), 4)}"] * bool(speakers)
    return notes


def _transcripts(files: list[Path]) -> dict[str, dict[str, Path]]:
    found: dict[str, dict[str, Path]] = {}
    for file in files:
        if name := TRANSCRIPT.fullmatch(file.name):
            other = found.setdefault(name[1] or name[3], {}).setdefault((name[2] or "P").upper(), file)
            if other != file and other.read_bytes() != file.read_bytes():
                raise UserError(f"{file} and {other} differ. Keep one version of the transcripts under --corpus.")
    return found


def find_recordings(files: list[Path]) -> dict[str, Path]:
    found: dict[str, Path] = {}
    for file in only_audio(files):
        speaker = file.parent.name if file.stem.lower() == "meeting_01" else file.stem
        other = found.setdefault(speaker, file) if re.fullmatch(r"\d{4}", speaker) else file
        if other.stat().st_size != file.stat().st_size:
            raise UserError(f"{file} and {other} differ. Keep one recording of speaker {speaker} under --corpus.")
    return found


def _lines(file: Path, options: ReadOptions) -> Iterator[tuple[str, float, float, str]]:
    """Times are cut to whole samples, as the challenge's scripts do."""
    for origin, line in numbered_lines(file, options.encoding):
        fields = " ".join(split_line(line, "\t")).split()
        try:
            start, end = (math.floor(float(field) * SAMPLE_RATE) / SAMPLE_RATE for field in fields[:2])
        except (ValueError, OverflowError):
            start = end = -1
        if min(start, end) < 0:
            raise UserError(f"{origin}: expected the start and the end in seconds and then the text, between tabs")
        yield origin, start, end, " ".join(fields[2:])


def _counts(utterances: list[Utterance], split_name: str) -> list[list[str]]:
    found: dict[tuple[str, str], Counter[str]] = {(split, kind): Counter() for split in SPLITS for kind in NAMES}
    for u in utterances:
        milliseconds, said = (
            round(1000 * ((u.end or 0) - u.start)),
            tokens(official_reference(u.columns["annotation"], keep_spaces=True)),
        )
        found[u.split, u.columns["kind"]].update(lines=1, milliseconds=milliseconds, tokens=len(said))
    rows = [["part", "lines", "expected", "hours", "expected", "tokens", "expected"]]
    for (split, kind), own in found.items():
        lines, hours, said_count = PUBLISHED[split][kind]
        expected = (str(lines), f"{hours:.2f}", str(said_count)) if split_name == "challenge" else ("-", "-", "-")
        ours = (str(own["lines"]), f"{own['milliseconds'] / 3.6e6:.2f}", str(own["tokens"]))
        rows.append([f"{split} {kind}", *(cell for pair in zip(ours, expected, strict=True) for cell in pair)])
    if split_name == "paper":
        scored = found["test", "A"]["tokens"] + found["test", "P"]["tokens"]
        rows.append(["test A+P", "", "", "", "", str(scored), str(PAPER_TEST_TOKENS)])
    return rows
