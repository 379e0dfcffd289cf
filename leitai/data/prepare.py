"""Stage 1: check a corpus, and write its manifests.

A fault in the corpus as a whole stops the stage. A fault in one item is listed, and the others go on.
"""

import json
import re
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import lhotse

from leitai.audio import AudioError, AudioInfo, AudioSource, inspect_audio
from leitai.data.corpus import Corpus, Utterance
from leitai.data.manifests import make_cut, write_manifests
from leitai.data.splits import SPLITS, assign_splits
from leitai.data.summary import PROBLEMS_FILE, Reference, read_summary
from leitai.data.units import units_from_text
from leitai.errors import UserError, nearest, some_of
from leitai.files import write_lines, write_text

LONG_SECONDS = 3.0
# Times are typed to a few decimals, and decoders differ by a frame.
END_TOLERANCE_SECONDS = 0.06
SHORTEST_SECONDS = 0.001
PROBLEMS_SHOWN = 10


def prepare(corpus: Corpus, folder: Path, about: dict[str, object], threads: int = 1) -> None:
    _check_ids(corpus.utterances)
    utterances = [utterance for utterance in corpus.utterances if utterance.label]
    unlabelled = [f"{u.origin}: '{u.id}' has no label" for u in corpus.utterances if not u.label]
    if not utterances:
        raise UserError(f"no utterance of {corpus.path} has a label. Fill the column, or choose another with --label.")
    notes = corpus.notes + assign_splits(utterances)
    if unlabelled:
        notes.append(f"{len(unlabelled)} utterances have no label and are not used; unlabelled.txt lists them")
    _check_labels(utterances)

    sources = list(dict.fromkeys(utterance.audio for utterance in utterances))
    dependencies = [_file_state(source.location) for source in sources if not source.is_command]
    with ThreadPoolExecutor(threads) as pool:
        inspected = dict(zip(sources, pool.map(_inspect, sources), strict=True))
    recording_ids = _recording_ids(sources)

    cuts, references, problems, usable = [], [], [], []
    for utterance in utterances:
        info, seconds = inspected[utterance.audio], (utterance.end or 0) - utterance.start
        if problem := (info if isinstance(info, str) else _segment_problem(utterance, info)):
            problems.append(f"{utterance.origin}: '{utterance.id}' is left out: {problem}")
        elif isinstance(info, AudioInfo):
            if utterance.text and "phones" not in utterance.columns:
                utterance.columns["phones"] = " ".join(units_from_text(utterance.text))
            cuts.append(make_cut(utterance, recording_ids[utterance.audio], info))
            lhotse.validate(cuts[-1])
            usable.append(utterance)
            seconds = cuts[-1].duration
        length = utterance.columns.get("length_class", "long" if seconds > LONG_SECONDS else "short")
        fold = utterance.columns.get("fold", "")
        references.append(Reference(utterance.id, utterance.label, utterance.speaker, utterance.split, fold, length))

    for problem in problems[:PROBLEMS_SHOWN]:
        print(f"warning: {problem}")
    for split in ("train", "dev"):
        if not any(utterance.split == split for utterance in usable):
            raise UserError(f"no {split} utterance of {corpus.path} has usable audio. Mend the files named above.")
    if lost := {u.label for u in utterances} - {u.label for u in usable if u.split == "train"}:
        raise UserError(f"no training audio is usable for {some_of(sorted(lost))}. Mend the files named above.")

    write_manifests(folder, cuts, references, {"corpus": str(corpus.path), "layout": corpus.layout, **about})
    write_text(folder / "depends.json", json.dumps(dependencies))
    for name, lines in ((PROBLEMS_FILE, problems), ("unlabelled.txt", unlabelled)):
        if lines:
            write_lines(folder / name, lines)
    _report(folder, corpus, notes, references)


def _check_ids(utterances: list[Utterance]) -> None:
    by_id: dict[str, Utterance] = {}
    for utterance in utterances:
        if re.search(r"[\t\r\n]", utterance.id + utterance.label):
            raise UserError(f"{utterance.origin}: an id or a label holds a tab or a line break. Remove it.")
        other = by_id.setdefault(utterance.id, utterance)
        if other is not utterance:
            raise UserError(
                f"{utterance.origin}: the id '{utterance.id}' is repeated from {other.origin}. "
                "Remove one, or give each its own id."
            )


def _check_labels(utterances: list[Utterance]) -> None:
    spellings: dict[str, Utterance] = {}
    for utterance in utterances:
        other = spellings.setdefault(utterance.label.casefold(), utterance)
        if other.label != utterance.label:
            raise UserError(
                f"{utterance.origin}: the label '{utterance.label}' differs only in case from '{other.label}' "
                f"at {other.origin}. Spell them alike, or rename one."
            )
    trained = {utterance.label for utterance in utterances if utterance.split == "train"}
    for utterance in utterances:
        if utterance.label not in trained:
            raise UserError(
                f"{utterance.origin}: the {utterance.split} label '{utterance.label}' is never seen in training. "
                f"{nearest(utterance.label, trained)} Correct it, add training data for it, or remove its rows."
            )
    if len(trained) < 2:
        raise UserError(f"every utterance has the label '{utterances[0].label}'. A classifier needs two or more.")


def _inspect(source: AudioSource) -> AudioInfo | str:
    try:
        return inspect_audio(source)
    except AudioError as error:
        return str(error)


def _segment_problem(utterance: Utterance, info: AudioInfo) -> str | None:
    end = info.seconds if utterance.end is None else utterance.end
    if utterance.start >= info.seconds or end > info.seconds + END_TOLERANCE_SECONDS:
        return (
            f"{utterance.start:g} to {end:g} s runs past the end of {utterance.audio.location}, which has "
            f"{info.seconds:.2f} s. Correct the times, which are in seconds, or replace a truncated file."
        )
    if info.seconds < SHORTEST_SECONDS:
        return f"{utterance.audio.location} holds only {info.samples} sample(s). Replace it, or leave it out."
    if min(end, info.seconds) - utterance.start < SHORTEST_SECONDS:
        return f"it ends at {end:g} s and starts at {utterance.start:g} s. The end is a time, not a duration."
    if not 0 <= (utterance.channel or 0) < info.channels:
        return f"{utterance.audio.location} has no channel {utterance.channel}. Channels count from 0."
    return None


def _file_state(location: str) -> list[str | int]:
    """What the step runner compares, to notice that audio was replaced, mended or removed."""
    try:
        stat = Path(location).stat()
    except OSError:
        return [location]
    return [location, stat.st_size, stat.st_mtime_ns]


def _recording_ids(sources: list[AudioSource]) -> dict[AudioSource, str]:
    stems = {source: "command" if source.is_command else Path(source.location).stem for source in sources}
    uses = Counter(stems.values())
    return {source: stem if uses[stem] == 1 else f"{stem}#{i}" for i, (source, stem) in enumerate(stems.items())}


def _report(folder: Path, corpus: Corpus, notes: list[str], references: list[Reference]) -> None:
    sets, listed = read_summary(folder)["sets"], Counter(reference.split for reference in references)
    print(f"{'set':6}{'found':>9}{'expected':>10}{'left out':>10}{'speakers':>10}{'hours':>9}")
    for split in (split for split in SPLITS if split in sets):
        found, expected = sets[split], corpus.expected_counts.get(split, listed[split])
        print(
            f"{split:6}{found['utterances']:9}{expected:10}{listed[split] - found['utterances']:10}"
            f"{found['speakers']:10}{found['hours']:9.2f}"
        )
    labels = sorted({reference.label for reference in references})
    print(f"{len(labels)} labels: {some_of(labels, 12)}")
    for note in notes:
        print(f"note: {note}")
