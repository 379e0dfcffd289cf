"""How far a score might move on another sample of the same kind. The draws are seeded, so the answers repeat."""

from collections.abc import Callable

import numpy as np

DRAWS = 2000


def interval(counts: np.ndarray, score: Callable[[np.ndarray], float]) -> list[float] | None:
    """The 95% bootstrap interval of a score of the items' summed counts, or None for a single item."""
    if len(counts) < 2:
        return None
    rng = np.random.default_rng(0)
    scores = [score(counts[rng.integers(len(counts), size=len(counts))].sum(axis=0)) for _ in range(DRAWS)]
    return [float(bound) for bound in np.percentile(scores, [2.5, 97.5])]


def mean_interval(values: np.ndarray) -> list[float] | None:
    return interval(np.stack([values, np.ones(len(values))], axis=1), lambda total: total[0] / total[1])


def ratio_interval(parts: np.ndarray, wholes: np.ndarray) -> list[float] | None:
    """Of 100 * sum(parts) / sum(wholes)."""
    return interval(np.stack([parts, wholes], axis=1), lambda total: 100 * total[0] / max(total[1], 1))


def sign_flip_test(differences: np.ndarray) -> float:
    """The chance of so large a total, either way, if two systems were alike and each difference's sign were luck."""
    rng, differences = np.random.default_rng(0), differences[differences != 0]
    totals = (differences @ rng.choice((-1, 1), len(differences)) for _ in range(DRAWS))
    return (sum(bool(abs(total) >= abs(differences.sum())) for total in totals) + 1) / (DRAWS + 1)
