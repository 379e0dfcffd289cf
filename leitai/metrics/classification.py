"""Accuracy, precision and recall. Figures are unrounded percentages."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from leitai.metrics.resampling import ratio_interval

Z_95 = 1.959963984540054


def classification_scores(references: Mapping[str, str], hypotheses: Mapping[str, str]) -> dict[str, Any]:
    """A reference without a hypothesis is an error. In `confusion`, rows are references and columns hypotheses."""
    answered = [(label, hypotheses[utt]) for utt, label in references.items() if utt in hypotheses]
    labels = sorted({*references.values(), *(hypothesis for _, hypothesis in answered)})
    index = {label: position for position, label in enumerate(labels)}
    confusion = np.zeros((len(labels), len(labels)), dtype=int)
    for label, hypothesis in answered:
        confusion[index[label], index[hypothesis]] += 1
    support = np.bincount([index[label] for label in references.values()], minlength=len(labels))
    hits, claimed = confusion.diagonal(), confusion.sum(axis=0)
    per_class = {
        "precision": 100 * hits / np.maximum(claimed, 1),
        "recall": 100 * hits / np.maximum(support, 1),
        "f1": 200 * hits / (claimed + support),
    }
    correct, count = int(hits.sum()), len(references)
    return {
        "accuracy": 100 * correct / count,
        "accuracy_interval": wilson_interval(correct, count),
        "n": count,
        "correct": correct,
        "missing": count - len(answered),
        **{f"macro_{name}": float(values[support > 0].mean()) for name, values in per_class.items()},
        "classes": {
            label: {**{name: float(values[i]) for name, values in per_class.items()}, "n": int(support[i])}
            for i, label in enumerate(labels)
        },
        "confusion": {"labels": labels, "counts": confusion.tolist()},
    }


def wilson_interval(correct: int, count: int) -> list[float]:
    """The 95% interval of a proportion of independent trials."""
    centre = (correct + Z_95**2 / 2) / (count + Z_95**2)
    radius = Z_95 * math.sqrt(correct * (count - correct) / count + Z_95**2 / 4) / (count + Z_95**2)
    return [100 * max(centre - radius, 0), 100 * min(centre + radius, 1)]


def speaker_interval(correct: list[bool], speakers: list[str]) -> list[float] | None:
    """The 95% interval from resampling whole speakers, whose utterances tend to be right or wrong together."""
    _, groups = np.unique(speakers, return_inverse=True)
    return ratio_interval(np.bincount(groups, weights=correct), np.bincount(groups))
