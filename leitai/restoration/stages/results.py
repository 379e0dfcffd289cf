"""Stage 6: every file's scores in `scores.json`, before and after restoring, and their means in `results.json`."""

import shutil
from pathlib import Path
from typing import Any

from leitai.data.provenance import describe_run, run_facts
from leitai.data.summary import RESULTS_FORMAT_VERSION, read_summary
from leitai.errors import UserError
from leitai.files import read_json, read_jsonl, write_json, write_jsonl
from leitai.metrics.word_accuracy import Heard
from leitai.restoration.judging import Judge, Row
from leitai.restoration.reports import describe_measures, format_scores, summarize
from leitai.restoration.stages.held_out import CLEAN_SUFFIX, read_pairs
from leitai.runtime.card import read_card

SCORES_FILE = "scores.json"


def judge_job(
    pairs: Path, restored: Path | None, inputs: Path | None, whisper: str, folder: Path, job: int, jobs: int
) -> None:
    """Without `restored`, the inputs are judged. `inputs` holds their scores, and the references' transcripts."""
    judge, before, rows = Judge(whisper), _read_scores(inputs)["files"] if inputs else [], []
    for index, pair in list(enumerate(read_pairs(pairs)))[job - 1 :: jobs]:
        said = Heard(*before[index]["said"]) if before and "said" in before[index] else None
        estimate = restored / pair.set / pair.name if restored else pair.file(pairs, "noisy")
        if pair.name:
            row = judge(pair.file(pairs, "clean") if pair.has_reference else None, estimate, said)
        else:
            row = judge.failed("its audio is unusable")
        rows.append({"index": index, "set": pair.set, "name": pair.name or pair.utt, "kinds": pair.kinds, **row})
    write_jsonl(folder / "jobs" / f"{job}.jsonl", rows)


def merge_jobs(pairs: Path, whisper: str, folder: Path) -> None:
    rows = sorted((row for path in (folder / "jobs").iterdir() for row in read_jsonl(path)), key=lambda r: r["index"])
    if len(rows) != (expected := len(read_pairs(pairs))):
        raise UserError(f"only {len(rows)} of {expected} files were scored")
    write_json(folder / SCORES_FILE, {"whisper": whisper, "files": rows}, RESULTS_FORMAT_VERSION)
    shutil.rmtree(folder / "jobs")


def score_experiment(model: Path, pairs: Path, inputs: Path, outputs: Path) -> dict[str, Any]:
    summary, card, before, after = read_summary(pairs), read_card(model), _read_scores(inputs), _read_scores(outputs)

    def of_set(scores: dict[str, Any], name: str) -> list[Row]:
        return [row for row in scores["files"] if row["set"] == name]

    names = sorted({row["set"] for row in after["files"]})
    return {
        "task": "restoration",
        **run_facts(card, summary),
        "tuned_on": "dev",
        "sets": {name: summarize(of_set(after, name), after["whisper"], of_set(before, name)) for name in names},
    }


def format_results(results: dict[str, Any]) -> str:
    sets = results["sets"]
    tables = [format_scores(found, name, len(found["by_kind"]) > 1) for name, found in sets.items()]
    heading = [*describe_run(results), *describe_measures(next(iter(sets.values())))]
    legend = f"Each cell is input -> output. The input of a {CLEAN_SUFFIX} set is untouched speech."
    return "\n\n".join(["\n".join([*heading, legend]), *tables])


def _read_scores(folder: Path) -> dict[str, Any]:
    return read_json(folder / SCORES_FILE, RESULTS_FORMAT_VERSION)
