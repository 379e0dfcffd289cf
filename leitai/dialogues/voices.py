"""Which rows of single-voice corpora are used, and in which split. `notes` collects what the user should know."""

import os
from dataclasses import replace

from leitai.data.corpus import Corpus, Utterance
from leitai.data.splits import SPLIT_NAMES, assign_splits, split_name
from leitai.dialogues.conversations import has_placeholder_speakers
from leitai.errors import UserError, some_of

SPEAKERS_IN_A_DIALOGUE = 2


def single_voices(corpus: Corpus, training: bool, notes: list[str]) -> list[Utterance]:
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


def outside_voices(corpora: list[Corpus], main: Corpus, notes: list[str]) -> list[Utterance]:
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
