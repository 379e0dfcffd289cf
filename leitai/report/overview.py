"""What every report has: the scores, the published figures, and the curves of training."""

import re
from pathlib import Path
from typing import Any, NamedTuple

import markdown
import numpy as np
from markupsafe import Markup

from leitai.comparison import MEASURES, score_at
from leitai.files import read_lines
from leitai.report.charts import Chart, line_chart

Results = dict[str, Any]


class Trivial(NamedTuple):
    """What a system that has learnt nothing would score."""

    system: str
    score: float | None


def score_table(results: Results) -> list[list[str]]:
    """The titles, then a row for each set."""
    measures, sets = MEASURES[results["task"]], results["sets"].values()
    columns = {"Set": list(results["sets"])}
    for place, (key, title) in enumerate(measures.titles.items()):
        columns[title] = [measures.shown(score_at(scores, key)) for scores in sets]
        if not place:
            columns["95% interval"] = [" to ".join(map(measures.shown, measures.interval(s) or ())) for s in sets]
    return [list(row) for row in zip(*([title, *own] for title, own in columns.items() if any(own)), strict=True)]


def trivial(task: str, scores: Results) -> Trivial:
    if task == "classification":
        return Trivial("the commonest class", 100 * max(own["n"] for own in scores["classes"].values()) / scores["n"])
    if task == "stutter_detection":
        each = [200 * own["ref"] / (own["ref"] + scores["n"]) for own in scores["kinds"].values()]
        return Trivial("every event in every clip", float(np.mean(each)))
    return {
        "diarization": Trivial("one speaker throughout", score_at(scores, "one_speaker.cder")),
        "recognition": Trivial("no text", 100),
        "restoration": Trivial("the input", score_at(scores, "input.pesq")),
        "separation": Trivial("the mixture", 0),
    }[task]


def headline(task: str, scores: Results) -> dict[str, Any]:
    measures = MEASURES[task]
    key, (system, floor) = measures.headline(scores), trivial(task, scores)
    return {
        "score": measures.shown(score_at(scores, key)),
        "measure": measures.titles[key],
        "trivial": "" if floor is None else f"{system} gives {measures.shown(floor)}",
        "unanswered": scores.get("missing") or len(scores.get("failed", ())),
    }


def without_folders(text: str, results: Results) -> str:
    """A page gets passed on, and need not say where things lie on this machine."""
    corpus = results["data"]["corpus"]
    return re.sub(r"(?<!\S)/[^\s,]*/", "", text.replace(corpus, Path(corpus).name))


def published(results_page: Path | None) -> Markup:
    """The section of a recipe's RESULTS.md, where those figures are kept."""
    text = "\n".join(read_lines(results_page)) if results_page else ""
    section = re.search(r"^## Published.*?\n(.*?)(?=^## |\Z)", text, re.MULTILINE | re.DOTALL)
    return Markup(markdown.markdown(section[1].replace("<", "&lt;"), extensions=["tables"]) if section else "")


def comparability(results: Results, official: str) -> str:
    data = results["data"]
    if data["demo"]:
        return "These are for the challenge's corpus. This run is the demo, on synthetic audio, and does not compare."
    if data["layout"] != official:
        return (
            f"These are for the challenge's corpus. This run is on {Path(data['corpus']).name}, and does not compare."
        )
    split = f" It uses the {data['split']} split." if data.get("split") else ""
    return f"This run compares with them if stage 1 found the counts that it expected, and the set is the same.{split}"


def training_charts(exp: Path) -> dict[str, list[Chart]]:
    """By network, fold or phase, from the events that TensorBoard shows."""
    found = {}
    for folder in sorted({file.parent for start in ("", "*/") for file in exp.glob(f"{start}tensorboard/**/events.*")}):
        name = ", ".join(part for part in folder.relative_to(exp).parts if part != "tensorboard")
        found[name] = [
            line_chart(tag.replace("/", " ").replace("_", " "), "step", points, points if len(points) <= 40 else ())
            for tag, points in _scalars(folder).items()
            if len(points) and not tag.endswith("learning_rate")
        ]
    return found


def _scalars(folder: Path) -> dict[str, np.ndarray]:
    from tensorboard.backend.event_processing.event_accumulator import SCALARS, EventAccumulator

    events = EventAccumulator(str(folder), {SCALARS: 0}).Reload()
    # Of a step that a resumed run repeated, the last value counts.
    by_tag = {tag: {each.step: each.value for each in events.Scalars(tag)} for tag in events.Tags()[SCALARS]}
    return {tag: np.array(sorted(own.items())) for tag, own in sorted(by_tag.items(), reverse=True)}
