"""Each held-out item's scores, which jobs write and `scores.json` gathers. A row has the `index` of its item."""

import shutil
from pathlib import Path
from typing import Any

from leitai.data.summary import RESULTS_FORMAT_VERSION
from leitai.errors import UserError
from leitai.files import read_json, read_jsonl, write_json, write_jsonl

SCORES_FILE = "scores.json"


def write_job_scores(folder: Path, job: int, rows: list[dict[str, Any]]) -> None:
    write_jsonl(folder / "jobs" / f"{job}.jsonl", rows)


def gather_scores(folder: Path, expected: int, **about: object) -> None:
    rows = sorted((row for path in (folder / "jobs").iterdir() for row in read_jsonl(path)), key=lambda r: r["index"])
    if len(rows) != expected:
        raise UserError(f"only {len(rows)} of {expected} files were scored")
    write_json(folder / SCORES_FILE, {**about, "files": rows}, RESULTS_FORMAT_VERSION)
    shutil.rmtree(folder / "jobs")


def read_scores(folder: Path) -> dict[str, Any]:
    return read_json(folder / SCORES_FILE, RESULTS_FORMAT_VERSION)
