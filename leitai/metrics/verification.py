"""How well embeddings tell speakers apart, over all pairs of utterances."""

from collections.abc import Sequence
from typing import TypeVar

import numpy as np

from leitai.metrics.detection import equal_error_rate

# Two million pairs.
MOST_TRIAL_ITEMS = 2000

Item = TypeVar("Item")


def trial_items(items: Sequence[Item]) -> list[Item]:
    """All of a small set, and evenly spaced items of a large one."""
    return list(items[:: -(-len(items) // MOST_TRIAL_ITEMS) or 1])


def verification_eer(embeddings: np.ndarray, speakers: Sequence[object]) -> float | None:
    """By cosine similarity, as a percentage. None without both a pair of one speaker and a pair of two."""
    first, second = np.triu_indices(len(speakers), k=1)
    names = np.asarray(speakers)
    same = names[first] == names[second]
    if same.all() or not same.any():
        return None
    unit = embeddings / np.maximum(np.linalg.norm(embeddings, axis=1, keepdims=True), 1e-12)
    return equal_error_rate((unit @ unit.T)[first, second], same)
