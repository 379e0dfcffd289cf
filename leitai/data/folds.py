"""Cross-validation: one manifest folder for each value of the `fold` column."""

import re
from dataclasses import replace
from pathlib import Path

from leitai.data.manifests import read_cuts, write_manifests
from leitai.data.splits import held_out_speakers
from leitai.data.summary import Reference, read_references, read_summary
from leitai.errors import UserError, some_of
from leitai.files import write_lines

ALWAYS_TRAINING = 0
# Cross-validation is for scarce data, and dev has little to set: a temperature, and perhaps the checkpoints.
DEV_SHARE = 0.05


def write_folds(manifests: Path, folder: Path) -> None:
    """In fold k the test set is fold k. Dev comes from the other folds, so the scored fold chooses nothing."""
    references, cuts = read_references(manifests), read_cuts(manifests)
    summary = read_summary(manifests)
    fold_of = _fold_of_speakers(references, summary["corpus"])
    folds = sorted(set(fold_of.values()) - {ALWAYS_TRAINING})
    if len(folds) < 2:
        raise UserError(f"cross-validation needs a 'fold' column in {summary['corpus']}, with folds 1, 2, ...")

    usable = {cut.id for cut in cuts}
    for fold in folds:
        others = [(r.speaker, r.label) for r in references if fold_of[r.speaker] != fold and r.utt in usable]
        if unseen := {r.label for r in references} - {label for _, label in others}:
            raise UserError(f"only fold {fold} has {some_of(sorted(unseen))}. Spread each label over several folds.")
        dev = held_out_speakers(others, salt=f"fold{fold}", share=DEV_SHARE)
        if not dev:
            raise UserError(f"without fold {fold}, too few speakers are left to hold any out as dev. Use more folds.")
        assigned = [
            replace(r, split="test" if fold_of[r.speaker] == fold else "dev" if r.speaker in dev else "train")
            for r in references
        ]
        write_manifests(folder / f"fold{fold}", cuts, assigned, {**summary, "fold": fold})
        sets = read_summary(folder / f"fold{fold}")["sets"]
        print(f"fold {fold}: " + ", ".join(f"{sets[split]['utterances']} {split}" for split in sorted(sets)))
    write_lines(folder / "folds.txt", (f"fold{fold}" for fold in folds))


def _fold_of_speakers(references: list[Reference], corpus: str) -> dict[str, int]:
    fold_of: dict[str, int] = {}
    for reference in references:
        number = re.fullmatch(r"(\d*)([.,]0+)?", reference.fold)
        if not number:
            raise UserError(f"{corpus}: the fold of '{reference.utt}' is '{reference.fold}'. Write a whole number.")
        fold = int(number[1] or ALWAYS_TRAINING)
        if fold_of.setdefault(reference.speaker, fold) != fold:
            raise UserError(
                f"{corpus}: speaker '{reference.speaker}' is in folds {fold_of[reference.speaker]} and {fold}, "
                "which would inflate the score. Keep each speaker in one fold."
            )
    return fold_of
