"""Stage 2's token folder: the units, each utterance in units and in pinyin, and the features' statistics."""

import itertools
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from leitai.data.disk_list import DiskList
from leitai.data.feature_store import FeatureStore, bin_statistics
from leitai.data.provenance import check_no_leak
from leitai.data.summary import DATA_FORMAT_VERSION, SUMMARY_FILE, read_summary
from leitai.data.units import syllables
from leitai.errors import UserError, some_of
from leitai.files import stream_jsonl, write_json, write_jsonl, write_lines
from leitai.models.subsampling import subsampled
from leitai.recognition.stages.transcripts import Transcript, read_transcripts
from leitai.recognition.units import Units, no_units
from leitai.tasks.recognition.config import RecognitionConfig
from leitai.tasks.recognition.pinyin import Syllable
from leitai.tasks.recognition.sources import describe_source
from leitai.training.transfer import source_card

STATISTICS_FILE, DROPPED_FILE = "statistics.json", "dropped.txt"
TOO_LONG_FOR_FRAMES = "its transcript is longer than its frames"


class Example(NamedTuple):
    utt: str
    units: list[int]
    pinyin: list[Syllable]
    events: Sequence[int] = ()
    severity: str = ""


def fits(units: Sequence[int], frames: int) -> bool:
    """CTC needs a frame for each unit, and one more between two that are equal."""
    return subsampled(frames) >= max(len(units) + sum(a == b for a, b in itertools.pairwise(units)), 1)


def read_examples(folder: Path, split: str) -> DiskList[Example]:
    return DiskList(Example(**row) for row in stream_jsonl(folder / f"{split}.jsonl"))


def make_tokens(config: RecognitionConfig, manifests: Path, features: Path, folder: Path) -> None:
    store, source, summary = FeatureStore(features), config.train.init_from, read_summary(manifests)
    if source:
        check_no_leak(source_card(source), summary, source)
    inherited = describe_source(source).units if source else no_units()
    dropped: dict[str, list[Transcript]] = {}

    def usable(transcript: Transcript, units: Units | None = None) -> bool:
        if reason := _why_dropped(transcript, store.items[transcript.utt].frames, config, units):
            dropped.setdefault(reason, []).append(transcript)
        return not reason

    heard = [t for t in read_transcripts(manifests) if t.split != "test" and t.utt in store.items]
    heard = list(filter(usable, heard))
    units = inherited.extended([t.text for t in heard if t.split == "train"], config.text.pieces)
    heard = [transcript for transcript in heard if usable(transcript, units)]
    _report(dropped, folder)
    for split in ("train", "dev"):
        examples = [
            Example(t.utt, units.encode(t.text), syllables(t.text), t.events, t.groups.get("severity", ""))
            for t in heard
            if t.split == split
        ]
        if not examples:
            raise UserError(f"no {split} utterance is left. Cut long ones into sentences, and check the transcripts.")
        write_jsonl(folder / f"{split}.jsonl", (example._asdict() for example in examples))
        print(f"{split}: {len(examples):,} utterances of {sum(len(e.units) for e in examples):,} units")
    units.write(folder)
    new = units.symbols[len(inherited) :]
    print(
        f"{len(units):,} units" + (f", of which {len(new):,} are new: {some_of(new, 20) or 'none'}" if source else "")
    )
    if source:
        write_lines(folder / "new_units.txt", new)
    statistics = bin_statistics([t.utt for t in heard if t.split == "train"], store.features)
    write_json(folder / STATISTICS_FILE, statistics, DATA_FORMAT_VERSION)
    write_json(folder / SUMMARY_FILE, summary, DATA_FORMAT_VERSION)


def _why_dropped(transcript: Transcript, frames: int, config: RecognitionConfig, units: Units | None) -> str | None:
    if not transcript.text:
        return "it has no words"
    if transcript.seconds >= config.augment.longest_seconds:
        return f"it reaches augment.longest_seconds, {config.augment.longest_seconds:g}"
    if len(transcript.text) > (config.text.most_characters or len(transcript.text)):
        return f"it has more than text.most_characters, {config.text.most_characters}"
    return TOO_LONG_FOR_FRAMES if units and not fits(units.encode(transcript.text), frames) else None


def _report(dropped: dict[str, list[Transcript]], folder: Path) -> None:
    for reason, members in dropped.items():
        level = "warning" if reason == TOO_LONG_FOR_FRAMES else "note"
        print(f"{level}: {len(members)} not trained on, since {reason}: {some_of((t.utt for t in members), 3)}")
    if dropped:
        write_lines(folder / DROPPED_FILE, (f"{t.utt}\t{why}" for why, members in dropped.items() for t in members))
        print(f"{DROPPED_FILE} lists them all. Dev utterances among them are still decoded and scored.")
