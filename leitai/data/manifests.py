"""A manifest folder: `cuts_<split>.jsonl.gz`, the lists of labels and units, and a summary."""

import gzip
import hashlib
import json
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

import lhotse
import numpy as np
from lhotse import MonoCut, MultiCut, Recording, SupervisionSegment
from lhotse.cut.data import DataCut
from lhotse.cut.set import deserialize_cut

from leitai.audio import DEFAULT_PCM_FORMAT, AudioError, AudioInfo, AudioSource, read_audio
from leitai.data.corpus import Utterance
from leitai.data.disk_list import DiskList
from leitai.data.listings import cut_rows
from leitai.data.summary import DATA_FORMAT_VERSION, SUMMARY_FILE, Reference, write_references
from leitai.files import read_lines, write_json, write_lines

LABEL_KEY = "class_label"


def make_cut(utterance: Utterance, recording_id: str, info: AudioInfo) -> DataCut:
    audio, rate = utterance.audio, info.sample_rate
    channels = list(range(info.channels))
    source = lhotse.AudioSource("command" if audio.is_command else "file", channels, audio.location)
    first = round(utterance.start * rate)
    last = info.samples if utterance.end is None else min(round(utterance.end * rate), info.samples)
    duration = (last - first) / rate
    channel = (channels if info.channels > 1 else 0) if utterance.channel is None else utterance.channel
    supervision = SupervisionSegment(
        utterance.id,
        recording_id,
        start=0.0,
        duration=duration,
        channel=channel,
        text=utterance.text or None,
        speaker=utterance.speaker,
        gender=utterance.columns.get("gender"),
        custom={**utterance.columns, LABEL_KEY: utterance.label},
    )
    return (MultiCut if isinstance(channel, list) else MonoCut)(
        utterance.id,
        start=first / rate,
        duration=duration,
        channel=channel,
        supervisions=[supervision],
        recording=Recording(recording_id, [source], rate, info.samples, info.seconds),
        custom={"pcm_format": audio.pcm_format} if audio.headerless else None,
    )


def columns_of(cut: DataCut) -> dict[str, Any]:
    return dict(cut.supervisions[0].custom)


def label_of(cut: DataCut) -> str:
    return str(cut.supervisions[0].custom[LABEL_KEY])


def phones_of(cut: DataCut) -> list[str]:
    return str(cut.supervisions[0].custom.get("phones", "")).split()


def source_of(cut: DataCut) -> AudioSource:
    source = cut.recording.sources[0]
    return AudioSource(
        source.source, source.type == "command", (cut.custom or {}).get("pcm_format", DEFAULT_PCM_FORMAT)
    )


def write_cuts(path: Path, cuts: Iterable[DataCut]) -> None:
    """lhotse's format, without gzip's time stamp: the same cuts give the same bytes, so later steps stay fresh."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with gzip.GzipFile(path, "wb", compresslevel=3, mtime=0) as file:
        for cut in cuts:
            file.write(json.dumps(cut.to_dict(), ensure_ascii=False).encode() + b"\n")


def write_manifests(folder: Path, cuts: list[DataCut], references: list[Reference], about: dict[str, Any]) -> None:
    """The references say which split each cut is in."""
    training = write_sets(folder, cuts, {reference.utt: reference.split for reference in references}, about).get(
        "train", []
    )
    write_references(folder, references)
    write_lines(folder / "labels.txt", sorted(set(map(label_of, training))))
    write_lines(folder / "units.txt", sorted({phone for cut in training for phone in phones_of(cut)}))


def write_sets(
    folder: Path, cuts: list[DataCut], split_of: dict[str, str], about: dict[str, Any]
) -> dict[str, list[DataCut]]:
    """Write each split's cuts, and the summary."""
    sets: dict[str, list[DataCut]] = defaultdict(list)
    for cut in sorted(cuts, key=lambda cut: cut.id):
        sets[split_of[cut.id]].append(cut)
    for split, members in sets.items():
        write_cuts(folder / f"cuts_{split}.jsonl.gz", members)
    counts = {
        split: {
            "utterances": len(members),
            "speakers": len({cut.supervisions[0].speaker for cut in members}),
            "hours": sum(cut.duration for cut in members) / 3600,
            "digest": hashlib.sha256("".join(f"{c.id}\t{label_of(c)}\n" for c in members).encode()).hexdigest()[:16],
        }
        for split, members in sets.items()
    }
    write_json(folder / SUMMARY_FILE, {**about, "sets": counts}, DATA_FORMAT_VERSION)
    return sets


def read_cuts(folder: Path, splits: Iterable[str] | None = None) -> list[DataCut]:
    return list(map(deserialize_cut, cut_rows(folder, splits)))


def read_list(path: Path) -> list[str]:
    return [line for line in read_lines(path) if line]


def job_cuts(folder: Path, splits: Iterable[str] | None, job: int, jobs: int) -> Iterator[DataCut]:
    """Job 1..jobs' cuts, recording by recording."""
    numbers: dict[str, int] = {}
    seconds, owners = array("d"), array("q")

    def noted(row: dict[str, Any]) -> dict[str, Any]:
        owners.append(numbers.setdefault(row["recording"]["id"], len(numbers)))
        if len(seconds) < len(numbers):
            seconds.append(row["recording"]["duration"])
        return row

    rows = DiskList(map(noted, cut_rows(folder, splits)))
    return map(deserialize_cut, rows.at(_share(seconds, owners, job, jobs)))


def share_of_job(cuts: list[DataCut], job: int, jobs: int) -> list[DataCut]:
    """`job_cuts`, of a list."""
    groups = _by_recording(cuts)
    owners = [number for number, group in enumerate(groups) for _ in group]
    grouped, seconds = list(chain.from_iterable(groups)), [group[0].recording.duration for group in groups]
    return [grouped[place] for place in _share(seconds, owners, job, jobs)]


def _share(seconds: Sequence[float], owners: Sequence[int], job: int, jobs: int) -> np.ndarray:
    """The places of a job's cuts. Recordings are dealt out whole, longest first, so that each is decoded once."""
    turns = np.argsort(np.argsort(np.negative(seconds), kind="stable"))[np.asarray(owners, np.int64)]
    own = np.flatnonzero(turns % jobs == job - 1)
    return own[np.argsort(turns[own], kind="stable")]


def cuts_with_audio(cuts: list[DataCut] | Iterator[DataCut]) -> Iterator[tuple[DataCut, np.ndarray]]:
    """Each cut with its samples, (channels, time), at the recording's rate. A list is put in order of recordings."""
    heard = None
    for cut in chain.from_iterable(_by_recording(cuts)) if isinstance(cuts, list) else cuts:
        if cut.recording_id != heard:
            heard, source = cut.recording_id, source_of(cut)
            audio, rate = read_audio(source)
            if (rate, audio.shape[1]) != (cut.recording.sampling_rate, cut.recording.num_samples):
                raise AudioError(f"{source.location} has changed since stage 1. Run again from --stage 1.")
        first = round(cut.start * rate)
        yield cut, audio[np.atleast_1d(cut.channel), first : first + cut.num_samples]


def _by_recording(cuts: list[DataCut]) -> list[list[DataCut]]:
    groups = defaultdict(list)
    for cut in cuts:
        groups[cut.recording_id].append(cut)
    return list(groups.values())
