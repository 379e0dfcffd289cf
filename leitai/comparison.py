"""Experiments side by side: one row for each results.json."""

from collections.abc import Callable, Collection, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from leitai.data.summary import RESULTS_FORMAT_VERSION
from leitai.errors import UserError, some_of
from leitai.files import read_json
from leitai.metrics.resampling import mean_interval
from leitai.timing import decoding_speed

RESULTS_FILE = "results.json"
ANSWER_FOLDERS = ("decode", "fold*/decode", "restored", "separated")
Scores = dict[str, Any]


class Measures(NamedTuple):
    """A task's columns, as keys of a set's scores with their titles. The first is the headline."""

    titles: dict[str, str]
    digits: int
    interval: Callable[[Scores], list[float] | None]
    amount: str  # the key that says how much was scored

    def headline(self, scores: Scores) -> str:
        """The first measure that the set has: a blind one lacks those that need a reference."""
        return next((key for key in self.titles if score_at(scores, key) is not None), next(iter(self.titles)))

    def shown(self, score: float | None) -> str:
        return "" if score is None else f"{score:.{self.digits}f}"


def _over_recordings(scores: Scores) -> list[float] | None:
    return mean_interval(np.array([own["cder"] for own in scores["recordings"].values() if own["cder"] is not None]))


def _around_input(scores: Scores) -> list[float] | None:
    gains = scores.get("gain_intervals", {}).get("pesq")
    return [scores["input"]["pesq"] + gain for gain in gains] if gains else None


MEASURES = {
    "classification": Measures(
        {"accuracy": "Accuracy", "macro_f1": "Macro F1", "eer": "EER"},
        1,
        lambda scores: scores.get("speaker_interval") or scores["accuracy_interval"],
        "n",
    ),
    "diarization": Measures({"cder": "CDER", "cder_strict": "Strict CDER", "der": "DER"}, 1, _over_recordings, "n"),
    "recognition": Measures(
        {"cer": "CER", "searches.ctc_greedy.cer": "Greedy", "syllable_error": "Syllables"},
        1,
        lambda scores: scores["interval"],
        "n",
    ),
    "restoration": Measures(
        {"pesq": "PESQ", "estoi": "ESTOI", "dnsmos": "DNSMOS", "wacc": "WAcc"}, 2, _around_input, "files"
    ),
    "separation": Measures(
        {"si_sdr_i": "SI-SDRi", "sdr_i": "SDRi"}, 2, lambda scores: scores["si_sdr_i_interval"], "mixtures"
    ),
    "stutter_detection": Measures(
        {"f1": "F1", **{f"kinds.{kind}.f1": kind for kind in ("p", "b", "r", "wr", "i")}},
        1,
        lambda scores: scores["interval"],
        "n",
    ),
}


class Comparison(NamedTuple):
    task: str
    set: str
    rows: list[dict[str, Any]]


def compare(paths: Sequence[Path], set_name: str | None) -> Comparison:
    files = list(dict.fromkeys(file.absolute() for path in paths for file in _results_files(path)))
    found = [read_json(file, RESULTS_FORMAT_VERSION) for file in files]
    for file, results in zip(files, found, strict=True):
        if results.get("task") not in MEASURES or "sets" not in results:
            raise UserError(f"{file} is not the {RESULTS_FILE} of an experiment")
        if results["task"] != found[0]["task"]:
            raise UserError(
                f"{files[0].parent} is for {found[0]['task']} and {file.parent} for {results['task']}. "
                "Name experiments of one task."
            )
    chosen = _common_set(files, found, set_name)
    names = [file.parent.name if file.name == RESULTS_FILE else file.stem for file in files]
    if len(set(names)) < len(names):
        names = [str(file.parent if file.name == RESULTS_FILE else file) for file in files]
    rows = [_row(*each, chosen) for each in zip(names, files, found, strict=True)]
    split = "dev" if chosen.startswith("dev") else "test"
    digests = [results["data"].get("digests", {}).get(split) for results in found]
    if len(set(filter(None, digests))) > 1:  # tables of one name and size may hold other items or labels
        rows = [row | {"data": f"{row['data']}, {(d or 'unknown')[:8]}"} for row, d in zip(rows, digests, strict=True)]
    return Comparison(found[0]["task"], chosen, rows)


def _results_files(path: Path) -> list[Path]:
    if path.is_file():
        return [path]
    for pattern in (RESULTS_FILE, f"*/{RESULTS_FILE}", f"exp/*/{RESULTS_FILE}"):
        if files := sorted(path.glob(pattern)):
            return files
    cure = f"has no {RESULTS_FILE}. Stage 6 makes one" if path.exists() else "does not exist. Name a folder exp/<tag>"
    raise UserError(f"{path} {cure}.")


def headline_set(names: Collection[str]) -> str:
    """Empty where nothing was scored. A corpus's own mixtures come before simulated ones."""
    return next(
        (name for start in ("cv", "test_release", "test", "") for name in sorted(names) if name.startswith(start)), ""
    )


def _common_set(files: list[Path], found: list[Scores], wanted: str | None) -> str:
    common = [name for name in found[0]["sets"] if all(name in results["sets"] for results in found)]
    if wanted in common or (common and wanted is None):
        return wanted or headline_set(common)
    have = (f"{file.parent.name} has {some_of(own['sets']) or 'none'}" for file, own in zip(files, found, strict=True))
    problem = f"not every experiment has the set '{wanted}'" if wanted else "the experiments share no scored set"
    raise UserError(f"{problem}: {'; '.join(have)}. Name fewer, or another --set.")


def _row(name: str, file: Path, results: Scores, chosen: str) -> dict[str, Any]:
    measures, scores, data = MEASURES[results["task"]], results["sets"][chosen], results["data"]
    seconds, headline = results.get("training_seconds"), next(iter(measures.titles))
    about = [Path(data["corpus"]).name, data.get("split"), data.get("label"), results.get("reference")]
    answers = (folder for pattern in ANSWER_FOLDERS for folder in file.parent.glob(pattern))
    return {
        "experiment": name,
        "system": results["system"],
        "data": ", ".join([*filter(None, about), f"{scores[measures.amount]:,} scored", *["demo"] * data["demo"]]),
        "outside_data": results["outside_data"],
        "parameters": results["parameters"],
        "training_seconds": float(np.mean(seconds)) if seconds else None,  # of one fold, where there are several
        "decoding_speed": decoding_speed(answers) if file.name == RESULTS_FILE else None,
        "dev": results["sets"].get("dev", {}).get(headline) if chosen == "test" else None,
        "interval": measures.interval(scores),
        "scores": {key: score_at(scores, key) for key in measures.titles},
    }


def score_at(scores: Any, dotted_key: str) -> float | None:
    for key in dotted_key.split("."):
        scores = (scores or {}).get(key)
    return None if scores is None else float(scores)
