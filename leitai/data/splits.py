"""Train, dev and test. No speaker is ever in two."""

import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Iterable

from leitai.data.corpus import Utterance
from leitai.errors import UserError

SPLITS = ("train", "dev", "test")
SPLIT_NAMES = {
    **dict.fromkeys(("train", "training", "训练", "训练集"), "train"),
    **dict.fromkeys(("dev", "development", "val", "valid", "validation", "验证", "验证集", "开发集"), "dev"),
    **dict.fromkeys(("test", "testing", "eval", "evaluation", "测试", "测试集"), "test"),
}
HELD_OUT_SHARE = 0.1
# Neighbouring segments may overlap this much through padding and rounding.
SHARED_SECONDS = 0.25


def split_of_folder(name: str) -> str | None:
    return SPLIT_NAMES.get(re.split(r"[-_.\d]", name.lower())[0])


def split_name(typed: str, origin: str) -> str:
    if typed.lower() not in SPLIT_NAMES:
        raise UserError(f"{origin}: the split is '{typed}'. Write train, dev or test.")
    return SPLIT_NAMES[typed.lower()]


def assign_splits(utterances: list[Utterance], fewest: int = 1) -> list[str]:
    """Give every utterance a speaker and a split, and say what had to be made up. `fewest` speakers are held out."""
    notes = []
    splits_given = any(utterance.split for utterance in utterances)
    if splits_given:
        for utterance in utterances:
            utterance.split = split_name(utterance.split, utterance.origin)
        _check_speakers_apart(utterance for utterance in utterances if utterance.speaker)

    _check_audio_apart(utterances)

    if nameless := [utterance for utterance in utterances if not utterance.speaker]:
        notes.append(f"{len(nameless)} utterances name no speaker, so each audio file counts as one in its split")
        # Named after its first utterance, not its path, so that moving the corpus does not change the split.
        names: dict[tuple[str, str, str], str] = {}
        for utterance in sorted(nameless, key=lambda utterance: utterance.id):
            file = (utterance.audio.location, utterance.split, utterance.columns.get("fold", ""))
            utterance.speaker = names.setdefault(file, utterance.id)
    if not splits_given:
        for utterance in utterances:
            utterance.split = "train"
    if not any(utterance.split == "train" for utterance in utterances):
        raise UserError("the corpus has no training data. Give some rows the split 'train', or remove the column.")

    wanted = ["dev"] if splits_given else ["dev", "test"]
    for split in [split for split in wanted if not any(utterance.split == split for utterance in utterances)]:
        training = [utterance for utterance in utterances if utterance.split == "train"]
        speakers = held_out_speakers([(u.speaker, u.label) for u in training], salt=split, fewest=fewest)
        for utterance in training:
            if utterance.speaker in speakers:
                utterance.split = split
        if speakers:
            notes.append(f"no {split} set was given, so {len(speakers)} training speaker(s) became one")
        elif split == "dev":
            raise UserError("too few speakers to hold any out as dev. Add speakers, or a 'split' column.")
    return notes


def held_out_speakers(
    items: Iterable[tuple[str, str]], salt: str, share: float = HELD_OUT_SHARE, fewest: int = 1
) -> set[str]:
    """Speakers who hold about this share of each label's (speaker, label) items. Every label keeps a speaker."""
    by_speaker: dict[str, Counter[str]] = defaultdict(Counter)
    for speaker, label in items:
        by_speaker[speaker][label] += 1
    total: Counter[str] = Counter()
    for counts in by_speaker.values():
        total.update(counts)
    chosen: set[str] = set()
    held: Counter[str] = Counter()
    # A hash orders the speakers alike on every machine, whatever the order of the rows.
    order = sorted(by_speaker, key=lambda speaker: _digest(salt, speaker))
    for label in sorted(total):
        voices = [speaker for speaker in order if label in by_speaker[speaker]]
        # A speaker who holds much of a label is the last resort.
        for speaker in sorted(voices, key=lambda s: by_speaker[s][label] > 2 * share * total[label]):
            enough = len(chosen) >= fewest
            if enough and held[label] >= share * total[label]:
                break
            if enough and held[label] and held[label] + by_speaker[speaker][label] > 2 * share * total[label]:
                continue
            if speaker not in chosen and all(held[own] + n < total[own] for own, n in by_speaker[speaker].items()):
                chosen.add(speaker)
                held.update(by_speaker[speaker])
    return chosen


def _check_speakers_apart(utterances: Iterable[Utterance]) -> None:
    first: dict[str, Utterance] = {}
    for utterance in utterances:
        other = first.setdefault(utterance.speaker, utterance)
        if other.split != utterance.split:
            raise UserError(
                f"{utterance.origin}: speaker '{utterance.speaker}' is in {utterance.split} here and in "
                f"{other.split} at {other.origin}, which would inflate the score. "
                "Keep each speaker in one split, and give different people different names."
            )


def _check_audio_apart(utterances: list[Utterance]) -> None:
    """Only two named people who talk at once may share a stretch of audio across splits or folds."""
    unfinished: dict[str, list[Utterance]] = defaultdict(list)
    for utterance in sorted(utterances, key=lambda utterance: utterance.start):
        location, start = utterance.audio.location, utterance.start + SHARED_SECONDS
        unfinished[location] = [other for other in unfinished[location] if other.end is None or other.end > start]
        for other in unfinished[location]:
            same_span = (other.start, other.end) == (utterance.start, utterance.end)
            other_channel = len({other.channel, utterance.channel} - {None}) == 2
            if other_channel or (other.speaker and utterance.speaker and not same_span):
                continue
            if (other.split, other.columns.get("fold")) != (utterance.split, utterance.columns.get("fold")):
                raise UserError(
                    f"{utterance.origin}: the same audio is in another split or fold at {other.origin}, "
                    "which would inflate the score. Remove one of the two."
                )
        unfinished[location].append(utterance)


def _digest(*parts: str) -> str:
    return hashlib.sha256("\0".join(parts).encode(errors="replace")).hexdigest()
