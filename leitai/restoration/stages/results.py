"""Stage 6: every file's scores in `scores.json`, before and after restoring, and their means in `results.json`."""

from pathlib import Path
from typing import Any

from leitai.data.provenance import describe_run, run_facts
from leitai.data.scores import gather_scores, read_scores, write_job_scores
from leitai.data.summary import read_summary
from leitai.metrics.word_accuracy import Heard
from leitai.restoration.judging import Judge, Row
from leitai.restoration.reports import describe_measures, format_scores, summarize
from leitai.restoration.stages.held_out import CLEAN_SUFFIX, read_pairs
from leitai.runtime.card import read_card


def judge_job(
    pairs: Path, restored: Path | None, inputs: Path | None, whisper: str, folder: Path, job: int, jobs: int
) -> None:
    """Without `restored`, the inputs are judged. `inputs` holds their scores, and the references' transcripts."""
    judge, before, rows = Judge(whisper), read_scores(inputs)["files"] if inputs else [], []
    for index, pair in list(enumerate(read_pairs(pairs)))[job - 1 :: jobs]:
        said = Heard(*before[index]["said"]) if before and "said" in before[index] else None
        estimate = restored / pair.set / pair.name if restored else pair.file(pairs, "noisy")
        if pair.name:
            row = judge(pair.file(pairs, "clean") if pair.has_reference else None, estimate, said)
        else:
            row = judge.failed("its audio is unusable", pair.has_reference)
        rows.append({"index": index, "set": pair.set, "name": pair.name or pair.utt, "kinds": pair.kinds, **row})
    write_job_scores(folder, job, rows)


def merge_jobs(pairs: Path, whisper: str, folder: Path) -> None:
    gather_scores(folder, len(read_pairs(pairs)), whisper=whisper)


def score_experiment(model: Path, pairs: Path, inputs: Path, outputs: Path) -> dict[str, Any]:
    summary, card, before, after = read_summary(pairs), read_card(model), read_scores(inputs), read_scores(outputs)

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
