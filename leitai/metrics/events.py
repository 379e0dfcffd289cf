"""Precision, recall and F1 of several labels a clip, as the StutteringSpeech challenge counts them."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from leitai.metrics.cer import FEWEST_SPEAKERS, group_members
from leitai.metrics.resampling import interval
from leitai.stutter.events import KINDS

DEFAULT_THRESHOLD = 0.5
# F1 is averaged over this share of the ranking either side of a threshold, so that a few clips' luck does not set it.
SMOOTHING_SHARE = 0.03


def f1_scores(truth: np.ndarray, answers: np.ndarray) -> dict[str, Any]:
    """Of two (clips, kinds) arrays of booleans. A kind without a hit scores 0, where the official tool prints NaN."""
    kinds = {}
    for kind, said, heard in zip(KINDS, truth.T, answers.T, strict=True):
        hit, ref, hyp = int((said & heard).sum()), int(said.sum()), int(heard.sum())
        kinds[kind] = {
            "accuracy": 100 * float(np.mean(said == heard)),
            "precision": 100 * hit / max(hyp, 1),
            "recall": 100 * hit / max(ref, 1),
            "f1": 200 * hit / max(ref + hyp, 1),
            **{"hit": hit, "ref": ref, "hyp": hyp},
        }
    return {"f1": float(np.mean([own["f1"] for own in kinds.values()])), "n": len(truth), "kinds": kinds}


def event_scores(
    references: Mapping[str, Sequence[int]],
    hypotheses: Mapping[str, Sequence[int]],
    groups: Mapping[str, Mapping[str, str]],
) -> dict[str, Any]:
    """A clip without a hypothesis counts as one without events."""
    truth = np.array(list(references.values()), bool)
    answers = np.array([hypotheses.get(utt, [0] * len(KINDS)) for utt in references], bool)
    members = group_members(list(references), groups)
    speakers = list(members.get("speaker", {}).values())
    by_speaker = len(speakers) >= FEWEST_SPEAKERS and sum(map(len, speakers)) == len(truth)
    counts = np.stack([2 * (truth & answers), 1 * truth + answers], axis=1)
    blocks = np.stack([counts[rows].sum(axis=0) for rows in speakers]) if by_speaker else counts
    return {
        **f1_scores(truth, answers),
        "missing": len(references.keys() - hypotheses.keys()),
        "interval": interval(blocks, lambda total: 100 * np.mean(total[0] / total[1].clip(min=1))),
        "resampled": "speakers" if by_speaker else "clips",
        **{
            f"by_{kind}": {name: f1_scores(truth[rows], answers[rows]) for name, rows in found.items()}
            for kind, found in members.items()
        },
    }


def best_thresholds(truth: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
    """For each kind, the probability above which answering yes gives the best F1."""
    thresholds = np.full(truth.shape[1], DEFAULT_THRESHOLD)
    reach = round(SMOOTHING_SHARE * len(truth))
    for kind in np.flatnonzero(truth.any(axis=0)):
        order = np.argsort(-probabilities[:, kind], kind="stable")
        ranked = np.append(probabilities[order, kind], 0.0)
        f1 = 2 * truth[order, kind].cumsum() / (np.arange(1, len(order) + 1) + truth[:, kind].sum())
        width = min(reach, int(truth[:, kind].sum()) // 5)
        smooth = np.convolve(np.pad(f1, width, "edge"), np.ones(2 * width + 1), "valid")
        last = int(np.argmax(np.where(ranked[:-1] > ranked[1:], smooth, -1)))
        thresholds[kind] = (ranked[last] + ranked[last + 1]) / 2
    return thresholds
