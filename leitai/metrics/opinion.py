"""Mean opinion scores, with intervals that allow for both who listened and what was played."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from leitai.metrics.resampling import DRAWS


class Rating(NamedTuple):
    system: str
    listener: str
    item: str
    score: int


def opinion_scores(ratings: Sequence[Rating]) -> dict[str, dict[str, Any]]:
    """By system, best first. Listeners and items are resampled apart (Owen, 2007), and alike for all systems."""
    systems, listeners, items, scores = map(np.array, zip(*ratings, strict=True))
    rng, weights = np.random.default_rng(0), np.ones((DRAWS, len(ratings)), np.float32)
    for column in (listeners, items):
        names, places = np.unique(column, return_inverse=True)
        weights *= rng.multinomial(len(names), np.full(len(names), 1 / len(names)), DRAWS).astype(np.float32)[:, places]
    members = {str(name): systems == name for name in np.unique(systems)}
    ranked = sorted(members, key=lambda name: -scores[members[name]].mean())
    with np.errstate(invalid="ignore"):  # a draw may miss all of a system's ratings
        drawn = {name: weights[:, own] @ scores[own] / weights[:, own].sum(axis=1) for name, own in members.items()}

    def interval(values: np.ndarray, own: np.ndarray) -> list[float] | None:
        return np.nanpercentile(values, [2.5, 97.5]).tolist() if len(set(items[own])) > 1 else None

    return {
        name: {
            "mos": float(scores[own].mean()),
            "interval": interval(drawn[name], own),
            "behind_best_interval": interval(drawn[ranked[0]] - drawn[name], own) if name != ranked[0] else None,
            "ratings": int(own.sum()),
            "listeners": len(set(listeners[own])),
        }
        for name in ranked
        for own in [members[name]]
    }
