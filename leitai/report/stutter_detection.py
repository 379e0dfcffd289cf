"""Each kind's precision against its recall, and the detector's events over the waveform."""

from pathlib import Path
from typing import Any

import numpy as np

from leitai.data.listings import places_of
from leitai.files import numbered_lines
from leitai.report.charts import Chart, line_chart
from leitai.report.media import Sound
from leitai.stutter.detector import Detector
from leitai.stutter.events import KINDS, NAMES
from leitai.stutter.stages.clips import stream_clips


def errors(results: dict[str, Any], name: str, manifests: Path, decoded: Path, model: Path) -> dict[str, Any]:
    lines = (line.rsplit(maxsplit=1) for _, line in numbered_lines(decoded / name / "prob.txt"))
    answers = {utt: np.array(cells.split(","), float) for utt, cells in lines}
    clips = [clip for clip in stream_clips(manifests) if clip.split == name and clip.labels]
    truth = np.array([clip.labels for clip in clips], bool)
    probabilities = np.array([answers.get(clip.utt, np.zeros(len(KINDS))) for clip in clips])
    curves, chosen = [], []
    for kind, present, own in zip(KINDS, truth.T, probabilities.T, strict=True):
        order, found = np.argsort(-own, kind="stable"), own > results["thresholds"][kind]
        if present.any():
            curves.append(_curve(NAMES[kind], present[order], results["sets"][name]["kinds"][kind]))
        cases = {"found": order[(present & found)[order]], "false alarm": order[(found & ~present)[order]]}
        cases["missed"] = order[(present & ~found)[order]][::-1]
        chosen += [
            (f"{NAMES[kind]}, {case}", clips[rows[0]], own[rows[0]]) for case, rows in cases.items() if len(rows)
        ]

    detector, places, shown = Detector(model), places_of(manifests, name, {clip.utt for _, clip, _ in chosen}), []
    for title, clip, probability in (each for each in chosen if each[1].utt in places):
        sound = Sound.of_cut(places[clip.utt])
        events, _ = detector.events([sound.at(detector.frontend.sample_rate).samples])
        labelled = [NAMES[kind] for kind, label in zip(KINDS, clip.labels, strict=True) if label]
        shown.append((title, clip.utt, probability, labelled, events, sound))
    return {"curves": curves, "clips": shown, "names": NAMES}


def _curve(title: str, ranked: np.ndarray, scores: dict[str, float]) -> Chart:
    hits = ranked.cumsum()
    points = 100 * np.column_stack([hits / hits[-1], hits / np.arange(1, len(hits) + 1)])
    return line_chart(f"{title}: precision", "recall", points, [(scores["recall"], scores["precision"])], True)
