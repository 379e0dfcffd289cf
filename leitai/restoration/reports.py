"""Files' scores as means, and those as tables."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from leitai.metrics.resampling import mean_interval
from leitai.restoration.judging import LOWEST, NO_WHISPER, Row
from leitai.terminal import aligned
from leitai.tree import install_command

SHOWN = {"pesq": ("PESQ", 2), "estoi": ("ESTOI", 3), "dnsmos": ("DNSMOS", 2), "wacc": ("WAcc", 1)}
PROBLEMS_SHOWN = 10


def summarize(rows: Sequence[Row], whisper: str, inputs: Sequence[Row] | None = None) -> dict[str, Any]:
    """Each row has a `name` and `kinds`. `inputs` are the same files' rows before they were restored."""

    def group(places: Sequence[int]) -> dict[str, Any]:
        before = {"input": _means([inputs[place] for place in places])} if inputs else {}
        return {"files": len(places), **_means([rows[place] for place in places]), **before}

    kinds = sorted({kind for row in rows for kind in row["kinds"]})
    found = {
        **group(range(len(rows))),
        "whisper": None if whisper == NO_WHISPER else whisper,
        "by_kind": {kind: group([i for i, row in enumerate(rows) if kind in row["kinds"]]) for kind in kinds},
        "failed": {row["name"]: "; ".join(row["problems"]) for row in rows if row["problems"]},
    }
    if inputs:
        found["gain_intervals"] = {
            key: mean_interval(np.array(gains))
            for key in SHOWN
            if (gains := [a[key] - b[key] for a, b in zip(rows, inputs, strict=True) if key in a and key in b])
        }
    return found


def _means(rows: Sequence[Row]) -> dict[str, float | None]:
    scores = {key: [row[key] for row in rows if key in row] for key in LOWEST}
    return {key: float(np.mean(own)) if own else None for key, own in scores.items()}


def format_scores(found: dict[str, Any], name: str, kinds: bool = True) -> str:
    shown = {key: style for key, style in SHOWN.items() if found[key] is not None}

    def cells(group: dict[str, Any]) -> list[str]:
        sides = [group["input"], group] if "input" in group else [group]
        return [
            " -> ".join("-" if side[key] is None else f"{side[key]:.{digits}f}" for side in sides)
            for key, (_, digits) in shown.items()
        ]

    groups = {name: found, **{f"  {kind}": own for kind, own in found["by_kind"].items() if kinds}}
    rows = [["", "files", *(title for title, _ in shown.values())]]
    rows += [[title, str(group["files"]), *cells(group)] for title, group in groups.items()]
    if all(gains := [found.get("gain_intervals", {}).get(key) for key in shown]):
        bounds = (f"{a:+.{n}f} to {b:+.{n}f}" for (a, b), (_, n) in zip(gains, shown.values(), strict=True))
        rows.append(["  gain, 95% interval", "", *bounds])
    failed = [f"{file} counts with the lowest score: {reason}" for file, reason in found["failed"].items()]
    more = [f"So do {len(failed) - PROBLEMS_SHOWN} more files."] * (len(failed) > PROBLEMS_SHOWN)
    return "\n".join([aligned(rows), *failed[:PROBLEMS_SHOWN], *more])


def describe_measures(found: dict[str, Any]) -> list[str]:
    wacc = f"is by Whisper {found['whisper']}" if found["whisper"] else "is left out"
    lines = [f"DNSMOS is P.835's overall score. WAcc {wacc}; the challenge uses --whisper large."]
    if found["estoi"] is not None and found["pesq"] is None:
        lines.append(f"PESQ is left out. To install it: {install_command('pesq')}")
    return lines
