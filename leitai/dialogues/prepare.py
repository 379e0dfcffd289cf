"""Stage 1 of diarization: up to three manifest folders inside one.

    utterances/  single voices, for the speaker network
    dialogues/   whole conversations, with their references as RTTM
    chunks/      train and dev conversations in pieces, for the speech detector

A corpus of single voices gives only the first. Its dialogues are then simulated, and prepared in their turn.
"""

import hashlib
import os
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
from leitai.data.splits import SPLIT_NAMES, SPLITS, assign_splits, split_name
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
from leitai.errors import UserError, some_of
from leitai.files import read_json, write_json
from leitai.terminal import aligned

# Labellers round up at the end of a file.
OVERRUN_SECONDS = 0.5
SPEAKERS_IN_A_DIALOGUE = 2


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
        voices = _single_voices(corpus, training, notes)
    else:
        voices, conversations = [], conversations_of(corpus, encoding)
        check_ids([conversation.whole for conversation in conversations])
        notes += assign_conversation_splits(conversations, names_are_local(conversations), training)
    voices += _outside_voices(more_speakers, corpus, notes)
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


def _single_voices(corpus: Corpus, training: bool, notes: list[str]) -> list[Utterance]:
    voices = _named(corpus, notes)
    if has_placeholder_speakers(corpus):
        notes.append("utt2spk only repeats ids, so each is taken for one person's voice. Conversations need an rttm")
    if training:
        notes += assign_splits(voices, fewest=SPEAKERS_IN_A_DIALOGUE)
        return voices
    given = any(voice.split for voice in voices)
    placed = [replace(voice, split=split_name(voice.split, voice.origin) if given else "test") for voice in voices]
    return [voice for voice in placed if voice.split != "train"]


def _named(corpus: Corpus, notes: list[str]) -> list[Utterance]:
    named = [utterance for utterance in corpus.utterances if utterance.speaker]
    if not named:
        raise UserError(f"{corpus.path} names no speakers. Add a 'speaker' column, or utt2spk.")
    if nameless := len(corpus.utterances) - len(named):
        notes.append(f"{nameless} utterances of {corpus.path} name no speaker and are not used")
    return named


def _outside_voices(corpora: list[Corpus], main: Corpus, notes: list[str]) -> list[Utterance]:
    """Their training rows. Names get the corpus's number, since VoxCeleb and CN-Celeb use the same ones."""
    if not corpora:
        return []
    voices, taken = [], dict.fromkeys(_real_paths(main.utterances), main.path)
    held_out = {row.speaker for row in main.utterances if SPLIT_NAMES.get(row.split.lower()) in ("dev", "test")}
    for number, corpus in enumerate(corpora, start=1):
        rows = [row for row in _named(corpus, notes) if not row.split or split_name(row.split, row.origin) == "train"]
        files = _real_paths(rows)
        if twice := next((file for file in files if file in taken), None):
            raise UserError(f"{files[twice].origin}: {taken[twice]} has the same audio. Name each corpus once.")
        if shared := sorted({row.speaker for row in rows} & held_out):
            notes.append(f"{corpus.path} names held-out speakers ({some_of(shared)}), who would flatter the scores")
        taken |= dict.fromkeys(files, corpus.path)
        voices += [replace(r, id=f"{number}:{r.id}", speaker=f"{number}:{r.speaker}", split="train") for r in rows]
    return voices


def _real_paths(rows: list[Utterance]) -> dict[str, Utterance]:
    return {os.path.realpath(location): row for location, row in {row.audio.location: row for row in rows}.items()}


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
