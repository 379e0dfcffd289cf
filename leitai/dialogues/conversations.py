"""A corpus's rows as whole recordings, each with who speaks when."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path

from leitai.audio import AudioSource
from leitai.data.corpus import ONLY_REFERENCE, Corpus, Utterance
from leitai.data.rttm import read_rttm, recording_names, rttm_name
from leitai.data.splits import split_name
from leitai.errors import UserError, some_of
from leitai.metrics.timeline import Segment


@dataclass
class Conversation:
    whole: Utterance  # the recording as one item, with its id and split
    references: dict[str, list[Segment]]  # by version, the usual one first; empty where nobody has labelled it

    @property
    def segments(self) -> list[Segment]:
        return next(iter(self.references.values()), [])

    @property
    def speakers(self) -> set[str]:
        return {speaker for _, _, speaker in self.segments}


def rttms_beside(audio: AudioSource) -> list[Path]:
    """Where a recording's reference may lie."""
    path = Path(audio.location)
    return [] if audio.is_command else [path.with_suffix(".rttm"), path.with_suffix(".RTTM"), Path(f"{path}.rttm")]


def holds_single_voices(corpus: Corpus) -> bool:
    """Whether the rows name speakers, and no recording or channel has two."""
    voices: dict[tuple[AudioSource, int | None], set[str]] = defaultdict(set)
    for utterance in corpus.utterances:
        voices[utterance.audio, utterance.channel].update([utterance.speaker] if utterance.speaker else [])
    if corpus.references or max(map(len, voices.values())) != 1:
        return False
    return not any(path.is_file() for row in corpus.utterances if not _is_turn(row) for path in rttms_beside(row.audio))


def has_placeholder_speakers(corpus: Corpus) -> bool:
    """Where nobody knows the speakers, Kaldi's utt2spk repeats the utterance's or the recording's id."""
    return corpus.layout == "kaldi" and all(row.speaker in ("", row.id, row.recording) for row in corpus.utterances)


def conversations_of(corpus: Corpus, encoding: str) -> list[Conversation]:
    rows: dict[AudioSource, list[Utterance]] = defaultdict(list)
    for utterance in corpus.utterances:
        rows[utterance.audio].append(utterance)
    given = [own[0].recording or (own[0].id if _is_named(own[0]) else "") for own in rows.values()]
    names = recording_names([Path(audio.location) for audio in rows], given)
    conversations = []
    for (audio, own), name in zip(rows.items(), names, strict=True):
        splits = {row.split and split_name(row.split, row.origin): row for row in own}
        if len(splits) > 1:
            first, second, *_ = splits.values()
            raise UserError(
                f"{second.origin}: the same recording is in another split at {first.origin}, which would inflate "
                "the score. Keep each conversation in one split."
            )
        whole = Utterance(name, audio, own[0].origin, split=next(iter(splits)))
        conversations.append(Conversation(whole, _references(corpus, name, own, encoding)))
    listed = {row.recording for row in corpus.utterances}
    if strays := [name for turns in corpus.references.values() for name in turns if name not in listed]:
        raise UserError(f"{corpus.path} has references for {some_of(strays)}, but no such recording. Spell ids alike.")
    return conversations


def names_are_local(conversations: list[Conversation]) -> bool:
    """Names that most recordings share, such as A and B or agent and caller, are roles and not people."""
    labelled = [conversation for conversation in conversations if conversation.speakers]
    uses = Counter(speaker for conversation in labelled for speaker in conversation.speakers)
    return sum(count > max(len(labelled) / 2, 1) for count in uses.values()) >= 2


def _is_named(row: Utterance) -> bool:
    """Whether a whole file's id was typed, and not made from its path."""
    return row.end is None and Path(row.audio.location).stem != Path(row.id).name


def _is_turn(row: Utterance) -> bool:
    return row.speaker not in ("", row.id, row.recording) and row.end is not None


def _references(corpus: Corpus, name: str, rows: list[Utterance], encoding: str) -> dict[str, list[Segment]]:
    """What the corpus itself says comes first. An RTTM beside the audio may be some system's answer."""
    key = rows[0].recording
    if listed := {version: turns[key] for version, turns in corpus.references.items() if key in turns}:
        return listed
    if any(map(_is_turn, rows)):
        for row in rows:
            if not row.speaker or row.end is None:
                raise UserError(f"{row.origin}: a turn needs a speaker, a start and an end. Fill them in.")
            if row.end < row.start:
                raise UserError(f"{row.origin}: it ends before it starts. The end is a time, not a duration.")
        return {ONLY_REFERENCE: [(row.start, row.end or 0.0, rttm_name(row.speaker)) for row in rows]}
    if corpus.layout == "table" and (timed := [row.origin for row in rows if row.start or row.end]):
        raise UserError(f"{timed[0]} has times but no speaker. Recordings are diarized whole: add one, or drop them.")
    if rttm := next((path for path in rttms_beside(rows[0].audio) if path.is_file()), None):
        turns = read_rttm(rttm, encoding)
        own = list(turns) if len(turns) < 2 else [each for each in (name, rttm.stem) if each in turns]
        if turns and not own:
            raise UserError(f"{rttm} describes {some_of(turns)}, but not '{name}'. Keep only that recording's lines.")
        return {ONLY_REFERENCE: [(s, e, rttm_name(speaker)) for each in own[:1] for s, e, speaker in turns[each]]}
    return {}
