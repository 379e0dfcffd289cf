"""Stage 1 of diarization: up to three manifest folders inside one.

    utterances/  single voices, for the speaker network
    dialogues/   whole conversations, with their references as RTTM
    chunks/      train and dev conversations in pieces, for the speech detector

A corpus of single voices gives only the first. Its dialogues are then simulated, and prepared in their turn.
"""

import hashlib
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Any

from lhotse import SupervisionSegment, fastcopy
from lhotse.cut.data import DataCut

from leitai.data.corpus import ONLY_REFERENCE, Corpus, Utterance
from leitai.data.inspection import Inspection, check_ids
from leitai.data.manifests import write_cuts, write_manifests
from leitai.data.rttm import write_rttm
from leitai.data.splits import SPLITS
from leitai.data.summary import DATA_FORMAT_VERSION, SUMMARY_FILE, Reference, read_summary
from leitai.dialogues.conversations import (
    Conversation,
    conversations_of,
    has_placeholder_speakers,
    holds_single_voices,
    names_are_local,
    rttms_beside,
)
from leitai.dialogues.pieces import chunks, solo_utterances
from leitai.dialogues.references import reference_file
from leitai.dialogues.simulator import SIMULATION_FILE
from leitai.dialogues.splits import assign_conversation_splits
from leitai.dialogues.voices import SPEAKERS_IN_A_DIALOGUE, outside_voices, single_voices
from leitai.errors import UserError
from leitai.files import read_json, write_json
from leitai.terminal import aligned

# Labellers round up at the end of a file.
OVERRUN_SECONDS = 0.5


def prepare_diarization(
    corpus: Corpus,
    more_speakers: list[Corpus],
    folder: Path,
    about: dict[str, Any],
    encoding: str = "utf-8",
    training: bool = True,
    threads: int = 1,
) -> None:
    """`more_speakers` join the speaker network's training. Without `training`, conversations are only decoded."""
    about = {"corpus": str(corpus.path), "layout": corpus.layout, **about}
    if simulated := (corpus.path / SIMULATION_FILE).is_file():
        about |= read_json(corpus.path / SIMULATION_FILE, DATA_FORMAT_VERSION)
    notes, conversations = list(corpus.notes), []
    if holds_single_voices(corpus) and (training or not has_placeholder_speakers(corpus)):
        voices = single_voices(corpus, training, notes)
    else:
        voices, conversations = [], conversations_of(corpus, encoding)
        check_ids([conversation.whole for conversation in conversations])
        notes += assign_conversation_splits(conversations, names_are_local(conversations), training)
    voices += outside_voices(more_speakers, corpus, notes)
    check_ids(voices)
    inspection = Inspection([item.audio for item in (*voices, *(c.whole for c in conversations))], threads)

    if conversations:
        inspection.depend_on(path for each in conversations for path in rttms_beside(each.whole.audio))
        cuts = {each.whole.id: cut for each in conversations if (cut := _whole_cut(each, inspection))}
        _write_dialogues(folder / "dialogues", conversations, cuts, about)
        _report_dialogues(folder / "dialogues", conversations, corpus)
        if training:
            usable = [(each, cuts[each.whole.id].duration) for each in conversations if each.whole.id in cuts]
            local = names_are_local(conversations)
            if not simulated:
                voices += [voice for each, seconds in usable for voice in solo_utterances(each, seconds, local)]
            pieces = [
                piece for each, seconds in usable if each.whole.split != "test" for piece in chunks(each, seconds)
            ]
            _write_items(folder / "chunks", pieces, inspection, about)
    if voices:
        outside = [other.path.name if other.layout in ("table", "kaldi") else other.layout for other in more_speakers]
        labelled = [replace(voice, label=voice.speaker) for voice in voices]
        _write_items(folder / "utterances", labelled, inspection, {**about, "outside_data": outside})
        _report_utterances(folder / "utterances")
    inspection.show_problems()
    inspection.record(folder)
    for note in notes:
        print(f"note: {note}")
    if not simulated:
        _check_enough(folder, simulating=not conversations, training=training)


def _whole_cut(conversation: Conversation, inspection: Inspection) -> DataCut | None:
    if not (cut := inspection.cut(conversation.whole)):
        return None
    last = max((end for _, end, _ in conversation.segments), default=0)
    if last > cut.duration + OVERRUN_SECONDS:
        inspection.leave_out(
            conversation.whole,
            f"its reference runs to {last:.1f} s, but the audio has {cut.duration:.1f} s. The file may be truncated, "
            "or field 5 of an RTTM may hold end times where durations belong.",
        )
        return None
    turns = [
        SupervisionSegment(f"{cut.id}-{number}", cut.recording_id, start, duration, cut.channel, speaker=speaker)
        for number, (start, end, speaker) in enumerate(conversation.segments)
        if (duration := round(min(end, cut.duration) - start, 6)) > 0
    ]
    return fastcopy(cut, supervisions=turns)


def _write_dialogues(
    folder: Path, conversations: list[Conversation], cuts: dict[str, DataCut], about: dict[str, Any]
) -> None:
    versions = list(dict.fromkeys(name for each in conversations for name in each.references)) or [ONLY_REFERENCE]
    sets, roles = {}, names_are_local(conversations) and about["layout"] != "simulated"
    for split in SPLITS:
        members = sorted((each for each in conversations if each.whole.split == split), key=lambda each: each.whole.id)
        if not members:
            continue
        usable = [cuts[each.whole.id] for each in members if each.whole.id in cuts]
        write_cuts(folder / f"cuts_{split}.jsonl.gz", usable)
        for version in versions:
            turns = {each.whole.id: each.references.get(version, []) for each in members}
            write_rttm(reference_file(folder, split, version), turns)
        sets[split] = {
            "hours": sum(cut.duration for cut in usable) / 3600,
            "labelled": [each.whole.id for each in members if each.references],
            "listed": [each.whole.id for each in members],
            "seconds": {cut.id: cut.duration for cut in usable},
            # A model keeps these, to know what it has heard without naming it.
            "marks": [_mark(f"{cut.id} {cut.duration:.2f}") for cut in usable],
            "speaker_marks": [] if roles else sorted({_mark(name) for each in members for name in each.speakers}),
        }
    write_json(folder / SUMMARY_FILE, {**about, "references": versions, "sets": sets}, DATA_FORMAT_VERSION)


def _mark(name: str) -> str:
    return hashlib.sha256(name.encode()).hexdigest()[:12]


def _write_items(folder: Path, items: list[Utterance], inspection: Inspection, about: dict[str, Any]) -> None:
    usable = [(item, cut) for item in items if (cut := inspection.cut(item))]
    references = [Reference(item.id, item.label, item.speaker, item.split, "", "") for item, _ in usable]
    write_manifests(folder, [cut for _, cut in usable], references, about)


def _check_enough(folder: Path, simulating: bool, training: bool) -> None:
    if not (simulating or training):
        return
    voices = read_summary(folder / "utterances")["sets"] if (folder / "utterances").is_dir() else {}
    needed = ["train", "dev"] if training else [] if voices else ["test"]
    for split in [*needed, *voices] if simulating else ["train"]:
        if (count := voices.get(split, {}).get("speakers", 0)) < SPEAKERS_IN_A_DIALOGUE:
            raise UserError(f"the {split} set has usable speech of {count} speaker(s), and needs two. Add speakers.")
    if not simulating and not read_summary(folder / "dialogues")["sets"]["dev"]["seconds"]:
        raise UserError("no dev recording can be used. Mend the files named above.")


def _report_dialogues(folder: Path, conversations: list[Conversation], corpus: Corpus) -> None:
    listed = Counter(each.whole.split for each in conversations)
    rows = [["set", "recordings", "expected", "left out", "segments", "expected", "hours"]]
    for split, found in read_summary(folder)["sets"].items():
        usable, segments = len(found["seconds"]), sum(len(c.segments) for c in conversations if c.whole.split == split)
        expected = corpus.expected_recordings.get(split, listed[split])
        counts = [usable, expected, listed[split] - usable, segments, corpus.expected_counts.get(split, "-")]
        rows.append([split, *map(str, counts), f"{found['hours']:.2f}"])
    print(aligned(rows))


def _report_utterances(folder: Path) -> None:
    sets = read_summary(folder)["sets"]
    rows = [[s, str(sets[s]["utterances"]), str(sets[s]["speakers"]), f"{sets[s]['hours']:.2f}"] for s in sets]
    print(
        aligned([["single voices", "utterances", "speakers", "hours"], *sorted(rows, key=lambda r: SPLITS.index(r[0]))])
    )
