"""Mixtures' scores as means, and those as a table."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from leitai.metrics.resampling import mean_interval
from leitai.metrics.separation import SILENT_DB
from leitai.separation.judging import MEASURES, Row
from leitai.terminal import aligned

SHOWN = {"si_sdr": "SI-SDR", "si_sdr_i": "SI-SDRi", "sdr": "SDR", "sdr_i": "SDRi", "ideal_mask": "ideal mask"}
PROBLEMS_SHOWN = 10


def summarize(rows: Sequence[Row]) -> dict[str, Any]:
    """Each row has a `name`, and each reference's `kinds`. Mixtures count alike, and so do a kind's sources."""
    means = {key: np.array([np.mean(row[key]) for row in rows]) for key in MEASURES}
    by_kind = {}
    for kind in sorted({kind for row in rows for kinds in row["kinds"] for kind in kinds}):
        places = [(row, place) for row in rows for place, kinds in enumerate(row["kinds"]) if kind in kinds]
        own = {key: np.array([row[key][place] for row, place in places]) for key in MEASURES}
        by_kind[kind] = {"sources": len(places), **_figures(own)}
    return {
        "mixtures": len(rows),
        **_figures(means),
        "si_sdr_i_interval": mean_interval(means["si_sdr"] - means["si_sdr_input"]),
        "by_kind": by_kind,
        "failed": {row["name"]: "; ".join(row["problems"]) for row in rows if row["problems"]},
        "warnings": [warning for row in rows for warning in row["warnings"]],
    }


def _figures(scores: dict[str, np.ndarray]) -> dict[str, float]:
    means = {key: float(own.mean()) for key, own in scores.items()}
    return {**means, **{f"{key}_i": means[key] - means[f"{key}_input"] for key in ("si_sdr", "sdr")}}


def format_scores(sets: Mapping[str, dict[str, Any]]) -> str:
    rows, notes = [["dB", "count", *SHOWN.values(), "SI-SDRi, 95%"]], []
    for name, found in sets.items():
        figures = [f"{found[key]:.2f}" for key in SHOWN]
        rows.append([name, str(found["mixtures"]), *figures, format_interval(found["si_sdr_i_interval"])])
        for kind, own in found["by_kind"].items():
            rows.append([f"  {kind}", str(own["sources"]), *(f"{own[key]:.2f}" for key in SHOWN), ""])
        notes += [
            f"{mixture}: what is missing counts as {SILENT_DB:g} dB: {why}" for mixture, why in found["failed"].items()
        ]
        notes += [f"warning: {warning}" for warning in found["warnings"]]
    more = [f"There are {len(notes) - PROBLEMS_SHOWN} more such lines."] * (len(notes) > PROBLEMS_SHOWN)
    return "\n".join([aligned(rows), *notes[:PROBLEMS_SHOWN], *more])


def format_interval(bounds: list[float] | None) -> str:
    return f"{bounds[0]:.2f} to {bounds[1]:.2f}" if bounds else "-"
