"""Stage 6: every mixture's scores in `scores.json`, and their means in `results.json`."""

from pathlib import Path
from typing import Any

import numpy as np

from leitai.data.provenance import describe_run, run_facts
from leitai.data.scores import gather_scores, read_scores, write_job_scores
from leitai.data.summary import read_summary
from leitai.metrics.resampling import mean_interval
from leitai.runtime.card import read_card
from leitai.separation.judging import failed, judge
from leitai.separation.reports import format_interval, format_scores, summarize
from leitai.separation.stages.held_out import (
    FIRST_SUFFIX,
    PAIR_SUFFIX,
    RECORDED_SUFFIX,
    HeldOutMixture,
    read_mixtures,
)


def judge_job(mixtures: Path, separated: Path, folder: Path, job: int, jobs: int) -> None:
    rows = []
    for index, each in list(enumerate(_with_references(mixtures)))[job - 1 :: jobs]:
        outputs = separated / each.set / each.name
        row = judge(each.folder(mixtures), outputs) if each.usable else failed("its audio is unusable")
        kinds = [[kind] * bool(kind) for kind in each.kinds]
        rows.append({"index": index, "set": each.set, "name": each.name, "kinds": kinds, **row})
    write_job_scores(folder, job, rows)


def merge_jobs(mixtures: Path, folder: Path) -> None:
    gather_scores(folder, len(_with_references(mixtures)))


def score_experiment(model: Path, mixtures: Path, scores: Path) -> dict[str, Any]:
    summary, card, rows = read_summary(mixtures), read_card(model), read_scores(scores)["files"]
    members = {name: [row for row in rows if row["set"] == name] for name in sorted({row["set"] for row in rows})}
    sets = {name: summarize(own) for name, own in members.items()}
    for name, rooms in summary["rooms"].items():
        both, first = (
            np.array([np.mean(row["si_sdr"]) for row in members[own]]) for own in (name, name + FIRST_SUFFIX)
        )
        gain = {"gain": float(np.mean(both - first)), "interval": mean_interval(both - first)}
        sets[name] |= {"rooms": rooms, "second_microphone": gain}
    tuned_on = "nothing" if card["method"] == "nmf" else "dev"
    return {"task": "separation", **run_facts(card, summary), "tuned_on": tuned_on, "sets": sets}


def format_results(results: dict[str, Any]) -> str:
    sets = results["sets"]
    lines = [*describe_run(results), "", format_scores(sets) if sets else "No mixture has references to score.", ""]
    for name, found in sets.items():
        if name.endswith(PAIR_SUFFIX):
            second = found["second_microphone"]
            lines.append(
                f"{name}: in {found['rooms']} rooms, the second microphone adds {second['gain']:.2f} dB "
                f"({format_interval(second['interval'])}) to the first alone."
            )
        if name.endswith(RECORDED_SUFFIX):
            lines.append(f"{name} is scored against what the loudspeakers played, which no system comes close to.")
    return "\n".join(lines).rstrip()


def _with_references(mixtures: Path) -> list[HeldOutMixture]:
    return [mixture for mixture in read_mixtures(mixtures) if mixture.kinds]
