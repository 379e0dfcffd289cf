"""Stage 1: check a corpus, and write its manifests.

A fault in the corpus as a whole stops the stage. A fault in one item is listed, and the others go on.
"""

from collections import Counter
from pathlib import Path

from leitai.data.corpus import Corpus, Utterance
from leitai.data.inspection import Inspection, check_ids
from leitai.data.manifests import write_manifests
from leitai.data.splits import SPLITS, assign_splits
from leitai.data.summary import Reference, read_summary
from leitai.data.units import units_from_text
from leitai.errors import UserError, nearest, some_of
from leitai.files import write_lines

LONG_SECONDS = 3.0


def prepare(corpus: Corpus, folder: Path, about: dict[str, object], threads: int = 1) -> None:
    check_ids(corpus.utterances)
    utterances = [utterance for utterance in corpus.utterances if utterance.label]
    unlabelled = [f"{u.origin}: '{u.id}' has no label" for u in corpus.utterances if not u.label]
    if not utterances:
        raise UserError(f"no utterance of {corpus.path} has a label. Fill the column, or choose another with --label.")
    notes = corpus.notes + assign_splits(utterances)
    if unlabelled:
        notes.append(f"{len(unlabelled)} utterances have no label and are not used; unlabelled.txt lists them")
    _check_labels(utterances)

    inspection = Inspection((utterance.audio for utterance in utterances), threads)
    references, cuts, usable = [], [], []
    for utterance in utterances:
        seconds = (utterance.end or 0) - utterance.start
        if utterance.text and "phones" not in utterance.columns:
            utterance.columns["phones"] = " ".join(units_from_text(utterance.text))
        if cut := inspection.cut(utterance):
            cuts.append(cut)
            usable.append(utterance)
            seconds = cut.duration
        length = utterance.columns.get("length_class", "long" if seconds > LONG_SECONDS else "short")
        fold = utterance.columns.get("fold", "")
        references.append(Reference(utterance.id, utterance.label, utterance.speaker, utterance.split, fold, length))

    inspection.show_problems()
    for split in ("train", "dev"):
        if not any(utterance.split == split for utterance in usable):
            raise UserError(f"no {split} utterance of {corpus.path} has usable audio. Mend the files named above.")
    if lost := {u.label for u in utterances} - {u.label for u in usable if u.split == "train"}:
        raise UserError(f"no training audio is usable for {some_of(sorted(lost))}. Mend the files named above.")

    write_manifests(folder, cuts, references, {"corpus": str(corpus.path), "layout": corpus.layout, **about})
    inspection.record(folder)
    if unlabelled:
        write_lines(folder / "unlabelled.txt", unlabelled)
    _report(folder, corpus, notes, references)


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
