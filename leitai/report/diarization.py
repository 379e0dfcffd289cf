"""The reference and the hypothesis on one timeline."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment

from leitai.data.listings import places_of
from leitai.data.rttm import read_rttm
from leitai.dialogues.references import read_reference
from leitai.metrics.timeline import Segment, by_speaker
from leitai.report.charts import spread
from leitai.report.media import LONGEST_SECONDS, Sound

RECORDINGS_SHOWN, FRAMES_A_SECOND = 4, 10


class Lane(NamedTuple):
    """A speaker of the reference, and the one of the hypothesis who matches best. Either may be absent."""

    name: str
    reference: np.ndarray  # (segments, 2)
    hypothesis: np.ndarray


def errors(results: dict[str, Any], name: str, dialogues: Path, decoded: Path) -> dict[str, Any]:
    scores, references = results["sets"][name]["recordings"], read_reference(dialogues, name, results["reference"])
    answers, places = read_rttm(decoded / name / "hyp.rttm"), places_of(dialogues, name, scores)
    recordings = []
    for recording in spread(sorted(places, key=lambda each: -(scores[each]["der"] or 0)), RECORDINGS_SHOWN):
        seconds = places[recording].seconds
        lanes = paired(references[recording], answers.get(recording, []), seconds)
        start = _worst_start(lanes, seconds)
        sound = Sound.of_cut(places[recording], skipped=start)
        recordings.append((recording, scores[recording], seconds, lanes, start, sound))
    return {"recordings": recordings}


def paired(reference: list[Segment], hypothesis: list[Segment], seconds: float) -> list[Lane]:
    ours, theirs, nobody = by_speaker(reference), list(by_speaker(hypothesis).values()), np.zeros((0, 2))
    shared = [[(_active(a, seconds) & _active(b, seconds)).sum() for b in theirs] for a in ours.values()]
    partners = dict(zip(*linear_sum_assignment(np.reshape(shared, (len(ours), len(theirs))), True), strict=True))
    lanes = [Lane(*own, theirs[partners[n]] if n in partners else nobody) for n, own in enumerate(ours.items())]
    return lanes + [Lane("nobody", nobody, spans) for n, spans in enumerate(theirs) if n not in partners.values()]


def _active(spans: np.ndarray, seconds: float) -> np.ndarray:
    active = np.zeros(int(seconds * FRAMES_A_SECOND) + 1, bool)
    for first, last in (spans * FRAMES_A_SECOND).round().astype(int):
        active[first:last] = True
    return active


def _worst_start(lanes: list[Lane], seconds: float) -> float:
    if seconds <= LONGEST_SECONDS or not lanes:
        return 0.0
    wrong = np.sum([_active(lane.reference, seconds) != _active(lane.hypothesis, seconds) for lane in lanes], axis=0)
    in_window = np.convolve(wrong, np.ones(round(LONGEST_SECONDS * FRAMES_A_SECOND)), "valid")
    return float(in_window.argmax() // FRAMES_A_SECOND)
