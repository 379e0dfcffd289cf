"""The system description that the rules ask for, written from what was measured."""

import textwrap
from pathlib import Path

from leitai.data.summary import RESULTS_FORMAT_VERSION, read_references
from leitai.files import read_json
from leitai.runtime.card import read_card
from leitai.tasks.classification.hypotheses import read_scores
from leitai.tasks.classification.results import format_sets, score_set


def describe(manifests: Path, model: Path, train_answers: Path, results_file: Path) -> str:
    card, results = read_card(model), read_json(results_file, RESULTS_FORMAT_VERSION)
    training = [reference for reference in read_references(manifests) if reference.split == "train"]
    sets = {"train": score_set(training, read_scores(train_answers / "train" / "scores.tsv")), **results["sets"]}
    data = [f"corpus: {card['data']['name']}", f"labels: {', '.join(card['labels'])}"]
    data += [
        f"{split}: {found['utterances']} utterances, {found['speakers']} speakers, {found['hours']:.2f} hours"
        for split, found in card["data"]["sets"].items()
    ]
    data.append(f"outside data or pretrained models: {', '.join(card['outside_data']) or 'none'}")
    sections = [
        "# System description",
        *(["This system was trained on synthetic demo speech. It is no entry."] if card["data"]["demo"] else []),
        _verbatim(f"{card['description']}\n{card['parameters']:,} parameters"),
        "## Data",
        _verbatim("\n".join(data)),
        "## Accuracy",
        "Percentages. The weights are trained on train. Dev sets the calibration and may choose the checkpoints.",
        _verbatim(format_sets(sets)),
        "## Running it",
        "Build the image from `Dockerfile`. `/inference/inference.sh` labels every `.pcm` below `/dataset` on the CPU, "
        "and writes `/result/result.txt`. It uses no network.",
        "## Configuration",
        *(_verbatim(path.read_text(encoding="utf-8").strip()) for path in sorted(model.rglob("config.yaml"))),
    ]
    return "\n\n".join(sections) + "\n"


def _verbatim(text: str) -> str:
    """An indented block, in which a user's labels cannot act as Markdown."""
    return textwrap.indent(text, "    ")
