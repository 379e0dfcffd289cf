"""SEP-28k (Lea et al., 2021), with the speakers and the split of SEP-28k-E (Bayerl et al., 2022). At any depth:

SEP-28k-Extended_clips.csv      each clip's speaker, split, and how many of three annotators heard each event
<Show>_<EpId>_<ClipId>.wav
benchmark_dataset.csv           optional: AImpower's labels. Only its clips are then used, with those labels
"""

from pathlib import Path

from leitai.audio import AudioSource, find_files, only_audio
from leitai.data.corpus import Corpus, ReadOptions, Utterance
from leitai.data.delimited import Row, read_table
from leitai.data.splits import SPLITS
from leitai.errors import UserError
from leitai.stutter.events import KINDS

DESCRIPTION = "SEP-28k: a folder that holds its clips and SEP-28k-Extended_clips.csv"
CLIPS, CURATED = "sep-28k-extended_clips.csv", "benchmark_dataset.csv"
VOTES = ("prolongation", "block", "soundrep", "wordrep", "interjection")
CURATED_LABELS = ("manual_prolongation", "manual_block", "manual_soundrep", "manual_wordrep", "manual_interject")
CURATED_COUNTS = {"train": 1442, "dev": 654, "test": 523}
MAJORITY, WAV_HEADER_BYTES = 2, 44


def matches(path: Path) -> bool:
    return any(file.name.lower() == CLIPS for file in find_files(path))


def read(path: Path, options: ReadOptions) -> Corpus:
    files = find_files(path)
    tables = {file.name.lower(): file for file in files if file.suffix.lower() == ".csv"}
    # Some episodes are no longer online, and the published script leaves empty files for others.
    audio = {file.stem: file for file in only_audio(files) if file.stat().st_size > WAV_HEADER_BYTES}
    rows = _rows(tables[CLIPS], ("show", "epid", "clipid", "speaker", "sep28k-e", *VOTES), options)
    curated = _rows(tables[CURATED], ("audio_clip_name", *CURATED_LABELS), options) if CURATED in tables else []
    by_name, utterances, absent = {row["audio_clip_name"]: row for row in curated}, [], 0
    for row in rows:
        name, split = f"{row['show']}_{row['epid']}_{row['clipid']}", row["sep28k-e"].lower()
        if split not in SPLITS or (curated and name not in by_name):
            continue
        if name not in audio:
            absent += 1
            continue
        source = by_name.get(name, row)
        labels = [source[column] for column in CURATED_LABELS] if curated else [_majority(row, c) for c in VOTES]
        columns, sound = dict(zip(KINDS, labels, strict=True)), AudioSource(str(audio[name]))
        utterances.append(Utterance(name, sound, source.origin, speaker=row["speaker"], split=split, columns=columns))
    notes = ["the labels are AImpower's" if curated else "a label is 1 where two of three annotators heard the event"]
    notes += [f"{absent} listed clip(s) have no audio, and are not used"] * bool(absent)
    return Corpus(path, "sep28k", utterances, CURATED_COUNTS if curated else {}, notes, split="SEP-28k-E")


def _rows(path: Path, columns: tuple[str, ...], options: ReadOptions) -> list[Row]:
    table = read_table(path, columns[:1], options.encoding)
    if not table or not set(columns) <= set(table.columns):
        raise UserError(f"{path} lacks one of the columns {', '.join(columns)}. Copy it again.")
    return table.rows


def _majority(row: Row, column: str) -> str:
    if not (votes := row[column].removesuffix(".0")).isdecimal():
        raise UserError(f"{row.origin}: {column} is '{row[column]}', not a number of annotators")
    return str(int(int(votes) >= MAJORITY))
