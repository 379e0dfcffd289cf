"""The corpus as released.

DataPartition/{train,dev,test}.tsv
MDT2021S003/WAV/<id>.wav
MDT2021S003/TXT/<id>.txt      [start,end]  speaker  gender,language  text
"""

import re
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from leitai.audio import AudioSource
from leitai.data.corpus import Corpus, ReadOptions, Utterance
from leitai.data.delimited import split_line
from leitai.data.splits import SPLITS
from leitai.errors import UserError, some_of
from leitai.files import numbered_lines
from leitai.metrics.timeline import Segment

DESCRIPTION = "the RAMC release: the folder that holds DataPartition and MDT2021S003"
RELEASE, PARTITION = "MDT2021S003", "DataPartition"
NOBODY, OVERLAP_TAG = "G00000000", "[+]"
RECORDINGS = {"train": 289, "dev": 19, "test": 43}
SEGMENTS = {"dev": 10_440, "test": 23_012}  # without NOBODY's; none is published for train unfiltered
SWAPPED_RECORDING = "CTS-CN-F2F-2019-11-15-1422"
GENDERS = {"男": "m", "女": "f"}
LINE = re.compile(r"\[\s*(\d+\.?\d*)\s*,\s*(\d+\.?\d*)\s*\]\s+(G\d+)(?:\s+(\S+))?(?:\s+(.*))?")


class Line(NamedTuple):
    origin: str
    start: float
    end: float
    speaker: str
    gender: str
    text: str


def matches(path: Path) -> bool:
    return _release_folder(path) is not None


def read(path: Path, options: ReadOptions) -> Corpus:
    release = _release_folder(path) or path
    splits, notes = _read_partition(release, options.encoding)
    utterances = []
    references: dict[str, dict[str, list[Segment]]] = {}
    for name, split in splits.items():
        audio, transcript = AudioSource(str(release / "WAV" / f"{name}.wav")), release / "TXT" / f"{name}.txt"
        lines = read_transcript(transcript, options.encoding)
        if all(line.speaker == NOBODY for line in lines):
            raise UserError(f"{transcript} holds no speaker's line. Unpack it again, or take it out of {PARTITION}.")
        for version, segments in reference_versions(lines).items():
            references.setdefault(version, {})[name] = segments
        utterances += [
            Utterance(
                f"{line.speaker}_{name}_{line.start:.3f}_{line.end:.3f}".replace(".", ""),
                audio,
                line.origin,
                line.start,
                line.end,
                recording=name,
                speaker=line.speaker,
                split=split,
                text=line.text,
                columns={"gender": line.gender} if line.gender else {},
            )
            for line in lines
            if line.speaker != NOBODY
        ]
    if SWAPPED_RECORDING in splits:
        notes.append(
            f"some copies of {SWAPPED_RECORDING} swap the speakers from 751.9 to 1505.7 s; stage 6 looks for it"
        )
    return Corpus(path, "ramc", utterances, SEGMENTS, notes, references, RECORDINGS, split="official")


def read_transcript(path: Path, encoding: str = "utf-8") -> list[Line]:
    lines = []
    for origin, text in numbered_lines(path, encoding):
        if not (match := LINE.fullmatch("\t".join(split_line(text, "\t")).strip())):
            raise UserError(
                f"{origin}: expected '[start,end]', a speaker such as G00000016, 'gender,language' and text"
            )
        start, end = float(match[1]), float(match[2])
        if end < start:
            raise UserError(f"{origin}: it ends before it starts. Correct the times.")
        lines.append(Line(origin, start, end, match[3], GENDERS.get((match[4] or "")[:1], ""), match[5] or ""))
    return lines


def reference_versions(lines: list[Line]) -> dict[str, list[Segment]]:
    """The three that papers use, which differ in what becomes of NOBODY's lines.

    The baseline rounds durations to 2 decimals. That makes neighbours overlap by a few milliseconds, which keeps CDER
    from merging them, so published figures hold only with the same rounding.
    """
    everyone = list(dict.fromkeys(line.speaker for line in lines if line.speaker != NOBODY))
    versions: dict[str, list[Segment]] = {"dropped": [], "baseline": [], "overlap": []}
    for line in lines:
        span, named = (
            (line.start, line.start + round(line.end - line.start, 2)),
            [line.speaker] * (line.speaker != NOBODY),
        )
        versions["dropped"] += [(*span, speaker) for speaker in named]
        versions["baseline"].append((*span, line.speaker))
        versions["overlap"] += [(*span, speaker) for speaker in named or everyone * (OVERLAP_TAG in line.text)]
    return versions


def _release_folder(path: Path) -> Path | None:
    """The archive has no folder of its own, so people name the one around it, or the one inside."""
    folders = [path / RELEASE, *[path] * (path.name == RELEASE), *sorted(path.glob(f"*/{RELEASE}"))]
    return next((folder for folder in folders if folder.is_dir()), None)


def _read_partition(release: Path, encoding: str) -> tuple[dict[str, str], list[str]]:
    """Each recording's split. Lines that name no .wav file hold the makers' own folder."""
    splits: dict[str, str] = {}
    for split in SPLITS:
        listing = release.parent / PARTITION / f"{split}.tsv"
        if not listing.is_file():
            raise UserError(f"{listing} is missing. Unpack the whole archive: {PARTITION} lies beside {RELEASE}.")
        for origin, line in numbered_lines(listing, encoding):
            if match := re.match(r'"?(.*?)\.wav\b', line, re.IGNORECASE):
                name = PurePosixPath(match[1].replace("\\", "/")).name
                if splits.setdefault(name, split) != split:
                    raise UserError(f"{origin}: {name} is in {splits[name]} too. Keep it in one split.")
    unlisted = sorted(file.stem for file in (release / "TXT").glob("[!.]*.txt") if file.stem not in splits)
    return splits, [f"no list in {PARTITION} has {some_of(unlisted, 3)}, which are not used"] * bool(unlisted)
