"""Stage 5's folder: for each split, an RTTM of each method, and `hyp.rttm`, which is the model's own method's."""

import shutil
from pathlib import Path

from leitai.data.rttm import read_rttm, read_rttm_files, write_rttm
from leitai.data.summary import read_summary
from leitai.errors import UserError, some_of
from leitai.metrics.timeline import Segment
from leitai.runtime.card import read_card, write_card

DECODED_SPLITS = ("dev", "test")


def job_folder(folder: Path, job: int | str) -> Path:
    return folder / f"job{job}"


def merge_jobs(model: Path, dialogues: Path, speakers: str, folder: Path) -> None:
    card, sets = read_card(model), read_summary(dialogues)["sets"]
    if not sets.keys() & DECODED_SPLITS:
        raise UserError("the corpus has only training recordings, so there is nothing to decode")
    test = sets.get("test", {"seconds": {}, "marks": []})
    if heard := [name for name, mark in zip(test["seconds"], test["marks"], strict=True) if mark in card["heard"]]:
        raise UserError(f"{model} was trained or tuned on {some_of(heard)}. Take those out of the test set.")
    jobs = sorted(folder.glob(job_folder(folder, "*").name))
    for method in card["methods"]:
        found = read_rttm_files([job / f"{method}.rttm" for job in jobs], "utf-8")
        for split in sets.keys() & DECODED_SPLITS:
            own = {name: found.get(name, []) for name in sets[split]["seconds"]}
            write_rttm(folder / split / f"{method}.rttm", own)
            if method == card["methods"][0]:
                write_rttm(folder / split / "hyp.rttm", own)
    write_card(folder, {**card, "speakers": speakers or card["speakers"]})
    for job in jobs:
        shutil.rmtree(job)


def read_answers(folder: Path, split: str, method: str = "hyp") -> dict[str, list[Segment]]:
    return read_rttm(folder / split / f"{method}.rttm")
