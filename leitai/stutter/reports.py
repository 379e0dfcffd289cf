"""Scores as tables, and events as a Praat TextGrid."""

import itertools
from collections.abc import Sequence
from typing import Any

from leitai.recognition.reports import GROUPINGS, interval_text
from leitai.stutter.events import KINDS, NAMES, Event
from leitai.terminal import aligned

MEASURES = {"accuracy": "accuracy", "precision": "precision", "recall": "recall", "f1": "F1"}


def format_scores(found: dict[str, Any], title: str, groups: bool = True) -> str:
    def row(name: str, scores: dict[str, Any], measure: str) -> list[str]:
        values = [scores["kinds"][kind][measure] for kind in KINDS]
        return [name, *(f"{value:.2f}" for value in (*values, sum(values) / len(values)))]

    rows = [
        [f"{title}: {found['n']} clips", *KINDS, "mean"],
        *(row(name, found, key) for key, name in MEASURES.items()),
    ]
    for grouping in GROUPINGS[:2] if groups else ():
        rows += [row(f"  F1, {name}", own, "f1") for name, own in found.get(grouping, {}).items()]
    spread = f"\nThe mean F1's 95% interval: {interval_text(found['interval'])}, by resampling {found['resampled']}."
    return aligned(rows) + spread * bool(found["interval"])


def per_minute(events: Sequence[Event], seconds: float) -> dict[str, float]:
    return {kind: 60 * sum(event.kind == kind for event in events) / seconds for kind in KINDS}


def textgrid_lines(events: Sequence[Event], seconds: float) -> list[str]:
    """A tier for each kind. Praat wants the stretches between events too."""
    span = ["xmin = 0", f"xmax = {seconds}"]
    lines = ['File type = "ooTextFile"', 'Object class = "TextGrid"', "", *span, "tiers? <exists>"]
    lines += [f"size = {len(KINDS)}", "item []:"]
    for number, kind in enumerate(KINDS, start=1):
        edges = [0, *(min(time, seconds) for event in events if event.kind == kind for time in event[1:]), seconds]
        parts = [(a, b, kind * (index % 2)) for index, (a, b) in enumerate(itertools.pairwise(edges)) if a < b]
        tier = ['class = "IntervalTier"', f'name = "{NAMES[kind]}"', *span, f"intervals: size = {len(parts)}"]
        for place, (start, end, text) in enumerate(parts, start=1):
            tier += [f"intervals [{place}]:", f"    xmin = {start}", f"    xmax = {end}", f'    text = "{text}"']
        lines += [f"    item [{number}]:", *(f"        {line}" for line in tier)]
    return lines
