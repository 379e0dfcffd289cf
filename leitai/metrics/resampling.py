"""How far a score might move on another sample of the same kind. The draws are seeded, so the answers repeat."""

import numpy as np

DRAWS = 2000


def ratio_interval(parts: np.ndarray, wholes: np.ndarray) -> list[float] | None:
    """The 95% bootstrap interval of 100 * sum(parts) / sum(wholes), or None for a single item."""
    if len(wholes) < 2:
        return None
    rng = np.random.default_rng(0)
    draws = (rng.integers(len(wholes), size=len(wholes)) for _ in range(DRAWS))
    ratios = [100 * parts[draw].sum() / max(wholes[draw].sum(), 1) for draw in draws]
    return [float(bound) for bound in np.percentile(ratios, [2.5, 97.5])]


def sign_flip_test(differences: np.ndarray) -> float:
    """The chance of so large a total, either way, if two systems were alike and each difference's sign were luck."""
    rng, differences = np.random.default_rng(0), differences[differences != 0]
    totals = (differences @ rng.choice((-1, 1), len(differences)) for _ in range(DRAWS))
    return (sum(bool(abs(total) >= abs(differences.sum())) for total in totals) + 1) / (DRAWS + 1)
