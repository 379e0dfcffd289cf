"""Stage 1 for recognition: check audio and text, and write the manifests."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from leitai.data.corpus import Corpus, Utterance
from leitai.data.inspection import Inspection, check_ids
from leitai.data.manifests import write_sets
from leitai.data.provenance import corpus_facts, give_splits
from leitai.data.splits import SPLITS, split_name
from leitai.data.summary import read_summary
from leitai.errors import UserError, some_of
from leitai.metrics.cer import named_groups
from leitai.recognition.stages.transcripts import Transcript, write_transcripts
from leitai.recognition.text import TextError, normalized
from leitai.terminal import aligned

# The column in which a reader gives the text that its challenge scores against.
OFFICIAL_REFERENCE = "official_reference"

# From a transcript as the corpus has it to its words, or to None if the line is not to be used. Raises TextError.
TextRules = Callable[[str], str | None]


def no_events(text: str) -> list[int]:
    return []


def prepare_recognition(
    corpus: Corpus,
    folder: Path,
    about: dict[str, object],
    spoken: TextRules = str,
    extras: Sequence[Corpus] = (),
    training: bool = True,
    threads: int = 1,
    events: Callable[[str], list[int]] = no_events,
) -> None:
    """`extras` add their training utterances. Without `training`, a corpus that names no splits is all test."""
    utterances, notes = list(corpus.utterances), list(corpus.notes)
    check_ids(utterances)
    # An untuned Whisper shares these manifests, so it is stage 2 that asks for something to train on.
    training = training and (
        bool(extras) or any(split_name(u.split or "train", u.origin) == "train" for u in utterances)
    )
    facts = corpus_facts(corpus, extras, training)
    notes += give_splits(corpus, training)
    if training and not any(utterance.text for utterance in utterances):
        raise UserError(
            f"{corpus.path} has no transcripts. A table needs a 'text' column, a Kaldi directory a 'text' file."
        )
    listed = Counter(utterance.split for utterance in utterances)
    for extra in extras:
        utterances += _training_share(extra, corpus.utterances)
    check_ids(utterances)
    utterances = [utterance for utterance in utterances if training or utterance.split != "train"]

    inspection = Inspection((utterance.audio for utterance in utterances), threads)
    transcripts, cuts, skipped = [], [], []
    for utterance in utterances:
        try:
            text, labels = spoken(utterance.text), events(utterance.text)
        except TextError as error:
            inspection.problems.append(f"{utterance.origin}: '{utterance.id}': {error}")
            text, labels = "" if utterance.split == "train" else error.best_guess, []
        if text is None:
            skipped.append(utterance.id)
            continue
        if cut := inspection.cut(utterance):
            cuts.append(cut)
        transcripts.append(_transcript(utterance, normalized(text), cut.duration if cut else 0.0, labels))
    inspection.show_problems()
    if skipped:
        notes.append(f"{len(skipped)} lines are not used, by the corpus's own rule: {some_of(skipped, 2)}")
    if untold := [utterance.id for utterance in utterances if not utterance.text]:
        notes.append(
            f"{len(untold)} utterances have no transcript, and are neither learnt nor scored: {some_of(untold, 2)}"
        )

    sets = write_sets(folder, cuts, {t.utt: t.split for t in transcripts}, {**facts, **about})
    if lacking := [split for split in (("train", "dev") if training else ()) if split not in sets]:
        raise UserError(f"{corpus.path} has no usable {lacking[0]} utterance. Add some, or mend the files named above.")
    if not sets:
        raise UserError(f"{corpus.path} has no usable dev or test utterance to decode")
    write_transcripts(folder, transcripts)
    inspection.record(folder)
    _report(folder, corpus, listed, notes)


def _training_share(extra: Corpus, own: list[Utterance]) -> list[Utterance]:
    given = any(utterance.split for utterance in extra.utterances)
    added = [u for u in extra.utterances if not given or split_name(u.split, u.origin) == "train"]
    held_out = [utterance for utterance in own if utterance.split != "train"]
    speakers, files = {u.speaker for u in held_out}, {Path(u.audio.location).resolve() for u in held_out}
    for utterance in added:
        if utterance.speaker in speakers or Path(utterance.audio.location).resolve() in files:
            raise UserError(
                f"{utterance.origin}: its speaker or its audio is in dev or test too, which would inflate the score. "
                "Remove it, or give different people different names."
            )
    return [replace(utterance, split="train", speaker=utterance.speaker or utterance.id) for utterance in added]


def _transcript(utterance: Utterance, text: str, seconds: float, labels: list[int]) -> Transcript:
    official = utterance.columns.get(OFFICIAL_REFERENCE)
    references = {"plain": text} if official is None else {"official": official, "corrected": text}
    scored = utterance.split != "train" and (utterance.text or official is not None)
    known = named_groups({**utterance.columns, "speaker": utterance.speaker})
    return Transcript(utterance.id, utterance.split, seconds, text, references if scored else {}, known, labels)


def _report(folder: Path, corpus: Corpus, listed: Counter[str], notes: list[str]) -> None:
    if corpus.split:
        print(f"the {corpus.split} split")
    if corpus.counts:
        print(aligned(corpus.counts))
    sets = read_summary(folder)["sets"]
    rows = [["set", "listed", "expected", "used", "speakers", "hours"]]
    for split in (split for split in SPLITS if split in sets):
        found = (
            listed[split],
            corpus.expected_counts.get(split, "-"),
            sets[split]["utterances"],
            sets[split]["speakers"],
        )
        rows.append([split, *map(str, found), f"{sets[split]['hours']:.2f}"])
    print(aligned(rows))
    for note in notes:
        print(f"note: {note}")
