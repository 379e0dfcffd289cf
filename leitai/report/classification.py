"""A classifier's confusions, and the mistakes that it was surest of."""

from pathlib import Path
from typing import Any

import numpy as np

from leitai.data.listings import places_of
from leitai.data.summary import read_references
from leitai.report.media import Sound
from leitai.tasks.classification.hypotheses import read_scores

MISTAKES_SHOWN, MOST_LABELS_SHOWN = 12, 60


def errors(results: dict[str, Any], name: str, *folders: Path) -> dict[str, Any]:
    """`folders` are the manifests and the answers, of each fold if there are several."""
    split, mistakes = "test" if name == "cv" else name, []
    for manifests, decoded in zip(folders[::2], folders[1::2], strict=True):
        if not (path := decoded / split / "scores.tsv").exists():
            continue
        scores = read_scores(path)
        decisions = scores.decisions()
        wrong = [r for r in read_references(manifests) if r.split == split and decisions.get(r.utt, r.label) != r.label]
        wrong = sorted(wrong, key=lambda reference: -scores.by_utt[reference.utt].max())[:MISTAKES_SHOWN]
        places = places_of(manifests, split, {reference.utt for reference in wrong})
        mistakes += [(100 * np.exp(scores.by_utt[r.utt].max()), r, decisions[r.utt], places[r.utt]) for r in wrong]
    surest = sorted(mistakes, key=lambda mistake: -mistake[0])[:MISTAKES_SHOWN]
    confusion = results["sets"][name]["confusion"]
    return {
        "confusion": confusion if len(confusion["labels"]) <= MOST_LABELS_SHOWN else None,
        "mistakes": [(*mistake, Sound.of_cut(place)) for *mistake, place in surest],
    }
