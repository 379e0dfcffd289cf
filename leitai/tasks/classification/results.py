"""Stage 6: `results.json`, and its table."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from leitai import __version__
from leitai.data.summary import Reference, read_references, read_summary, set_digests
from leitai.metrics.classification import classification_scores, speaker_interval
from leitai.metrics.detection import detection_scores
from leitai.runtime.card import read_card
from leitai.tasks.classification.hypotheses import Scores, read_scores
from leitai.terminal import aligned

MOST_LABELS_SHOWN = 20


def detection_from(references: Mapping[str, str], scores: Scores) -> dict[str, float]:
    absent = np.full(len(scores.labels), np.nan)
    index = {label: position for position, label in enumerate(scores.labels)}
    rows = np.stack([scores.by_utt.get(utt, absent) for utt in references])
    return detection_scores(rows, np.array([index[label] for label in references.values()]))


def score_set(references: list[Reference], scores: Scores) -> dict[str, Any]:
    truth, decisions = {reference.utt: reference.label for reference in references}, scores.decisions()
    correct = [decisions.get(reference.utt) == reference.label for reference in references]
    return {
        **classification_scores(truth, decisions),
        "speaker_interval": speaker_interval(correct, [reference.speaker for reference in references]),
        **detection_from(truth, scores),
    }


def score_experiment(runs: list[tuple[Path, Path]]) -> dict[str, Any]:
    """`runs` holds (manifests, decode folder): one pair, or one for each fold, whose test sets are pooled as `cv`."""
    summaries = [read_summary(manifests) for manifests, _ in runs]
    cards = [read_card(decoded) for _, decoded in runs]
    cross_validated = "fold" in summaries[0]
    sets: dict[str, list[Reference]] = {}
    scores = Scores(cards[0]["labels"], {})
    for (manifests, decoded), summary in zip(runs, summaries, strict=True):
        references = read_references(manifests)
        for split in ["test"] if cross_validated else ["dev", "test"]:
            if members := [reference for reference in references if reference.split == split]:
                sets[f"fold{summary['fold']}" if cross_validated else split] = members
                if split in summary["sets"]:
                    scores.by_utt.update(read_scores(decoded / split / "scores.tsv").by_utt)

    whole = {"cv": [reference for members in sets.values() for reference in members]} if cross_validated else sets
    parts = {}
    for name, members in whole.items():
        parts[name] = members
        for length in ("long", "short"):
            parts[f"{name}_{length}"] = [reference for reference in members if reference.length == length]
    return {
        "task": "classification",
        "leitai": __version__,
        "data": {key: summaries[0][key] for key in ("corpus", "layout", "label", "demo")}
        | {"digests": set_digests(summaries[0])},
        "system": cards[0]["description"],
        "parameters": cards[0]["parameters"],
        "training_seconds": [card["training_seconds"] for card in cards],
        "outside_data": sorted({source for card in cards for source in card["outside_data"]}),
        "tuned_on": "held-out training speakers" if cross_validated else "dev",
        "sets": {name: score_set(members, scores) for name, members in {**parts, **sets}.items() if members},
    }


def format_results(results: dict[str, Any]) -> str:
    data, outside = results["data"], ", ".join(results["outside_data"]) or "none"
    headline = next(name for name in ("cv", "test", "dev") if name in results["sets"])
    lines = [
        f"System: {results['system']} ({results['parameters']:,} parameters)",
        f"Data: {data['corpus']}, column '{data['label']}'. Outside data: {outside}. Tuned on {results['tuned_on']}.",
        *(["This is the demo: synthetic speech, whose figures are not results."] if data["demo"] else []),
    ]
    return "\n\n".join(
        ["\n".join(lines), format_sets(results["sets"]), format_classes(results["sets"][headline], headline)]
    )


def format_sets(sets: dict[str, dict[str, Any]]) -> str:
    rows = [["set", "n", "missing", "accuracy", "95% interval", "macro F1", "Cavg", "EER"]]
    for name, found in sets.items():
        low, high = found.get("speaker_interval") or found["accuracy_interval"]
        detection = [f"{found['cavg']:.4f}", f"{found['eer']:.2f}"] if "cavg" in found else ["-", "-"]
        accuracy = [f"{found['accuracy']:.2f}", f"{low:.1f} - {high:.1f}", f"{found['macro_f1']:.2f}"]
        rows.append([name, str(found["n"]), str(found["missing"]), *accuracy, *detection])
    return aligned(rows)


def format_classes(found: dict[str, Any], title: str) -> str:
    """Each label's figures, then its row of the confusion matrix."""
    labels, counts = found["confusion"]["labels"], found["confusion"]["counts"]
    shown = len(labels) if len(labels) <= MOST_LABELS_SHOWN else 0
    rows = [[title, "precision", "recall", "F1", "taken for:" if shown else "", *labels[:shown]]]
    for label, confused in zip(labels, counts, strict=True):
        figures = [f"{found['classes'][label][name]:.1f}" for name in ("precision", "recall", "f1")]
        rows.append([label, *figures, "", *map(str, confused[:shown])])
    return aligned(rows)
