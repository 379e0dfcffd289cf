"""The second pass: multi-scale resegmentation by speaker models that are fitted to the recording.

The first pass says who the speakers are. Its windows are too long to say when they change, or to notice a short
reply. Here every step of 40 ms has embeddings at a few short scales. At each scale the first pass's labels give each
speaker a Gaussian, with one covariance that is partly the recording's own: what varies within these voices in this
room then counts for little. A Viterbi search joins the steps, and changes speaker most readily in a pause or where
the detector hears a segment's edge. The models are then fitted again, to the new labels.
"""

import numpy as np

from leitai.diarization.settings import Settings

PASSES = 3
BLOCK_STEPS = 1 << 14
LEAST_EDGE_PROBABILITY = 1e-4


def resegment(
    scales: list[np.ndarray], steps: np.ndarray, edges: np.ndarray, labels: np.ndarray, settings: Settings
) -> np.ndarray:
    """A new label for each of the steps, which are spans of frames. `edges` has a probability for each frame.

    `scales` holds (steps, size) for each length of window, shortest first, whitened within a speaker.
    """
    weights = settings.long_scale_weight ** np.arange(len(scales))
    # In seconds, so that the penalties hold for any step.
    seconds = (steps[:, 1] - steps[:, 0])[:, None] / 100
    penalties = settings.switch_penalty - settings.edge_weight * np.log(edges[steps[:, 0]] + LEAST_EDGE_PROBABILITY)
    penalties = np.maximum(penalties, 0) * np.append(False, steps[1:, 0] == steps[:-1, 1])
    for _ in range(PASSES):
        speakers, labels = np.unique(labels, return_inverse=True)
        if len(speakers) == 1:
            break
        scores = sum(w * _log_likelihoods(x, labels, settings.adaptation) for w, x in zip(weights, scales, strict=True))
        labels = best_path(scores * seconds / weights.sum(), penalties)
    return labels


def best_path(scores: np.ndarray, penalties: np.ndarray) -> np.ndarray:
    """Viterbi over (steps, speakers), where a change on entering a step costs that step's penalty."""
    leaders, stayed = np.empty(len(scores), np.intp), np.empty(scores.shape, bool)
    totals = np.zeros(scores.shape[1])
    for step, (row, penalty) in enumerate(zip(scores, penalties.tolist(), strict=True)):
        leaders[step] = leader = totals.argmax()
        floor = totals[leader] - penalty
        stayed[step] = totals >= floor
        totals = np.maximum(totals, floor) + row
    path, speaker = np.empty(len(scores), np.intp), totals.argmax()
    for step in range(len(scores) - 1, -1, -1):
        path[step] = speaker
        speaker = speaker if stayed[step, speaker] else leaders[step]
    return path


def _log_likelihoods(vectors: np.ndarray, labels: np.ndarray, adaptation: float) -> np.ndarray:
    """(steps, speakers), up to a constant for each step."""
    size, counts = vectors.shape[1], np.bincount(labels)
    blocks = [slice(first, first + BLOCK_STEPS) for first in range(0, len(vectors), BLOCK_STEPS)]
    sums, squares = np.zeros((len(counts), size)), np.zeros((size, size))
    for block in blocks:
        rows = vectors[block].astype(np.float32)
        sums += (labels[block] == np.arange(len(counts))[:, None]) @ rows
        squares += rows.T @ rows
    means = sums / counts[:, None]
    within = (squares - sums.T @ means) / len(vectors)
    covariance = adaptation * within + (1 - adaptation) * max(np.trace(within) / size, 1e-6) * np.eye(size)
    directions = np.linalg.solve(covariance, means.T).astype(np.float32)
    offsets = (means * directions.T).sum(axis=1) / 2
    return np.concatenate([vectors[block].astype(np.float32) @ directions - offsets for block in blocks])
