"""Mixtures with their separated and their true sources, from the worst to the best."""

from pathlib import Path
from typing import Any

import numpy as np

from leitai.data.scores import read_scores
from leitai.report.charts import spread
from leitai.report.media import Sound
from leitai.runtime.spectra import SAMPLE_RATE
from leitai.separation.folders import MIXTURE_FILE, source_files, source_name
from leitai.separation.stages.held_out import HeldOutMixture

MIXTURES_SHOWN, SECONDS_SHOWN = 3, 10


def errors(results: dict[str, Any], name: str, mixtures: Path, separated: Path, scores: Path) -> dict[str, Any]:
    rows = [row for row in read_scores(scores)["files"] if row["set"] == name and not row["problems"]]
    examples = []
    for row in spread(sorted(rows, key=_improvement), MIXTURES_SHOWN):
        folder = HeldOutMixture(name, row["name"], ()).folder(mixtures)
        outputs = {
            f"Output {number} · SI-SDR {score:.1f} dB": separated / name / row["name"] / source_name(number)
            for number, score in zip(row["estimates"], row["si_sdr"], strict=True)
        }
        truths = {
            " · ".join([f"True source {number}", *kinds]): file
            for number, (kinds, file) in enumerate(zip(row["kinds"], source_files(folder), strict=True), start=1)
        }
        lines = [
            {
                title: Sound.of_file(file, SECONDS_SHOWN, channels=0).at(SAMPLE_RATE)
                for title, file in files.items()
                if file.exists()
            }
            for files in ({"Mixture": folder / MIXTURE_FILE}, outputs, truths)
        ]
        examples.append((row["name"], f"SI-SDRi {_improvement(row):.1f} dB", lines, lines[0]["Mixture"].peak))
    return {"order": "The worst mixture, a middling one and the best.", "examples": examples}


def _improvement(row: dict[str, Any]) -> float:
    return float(np.mean(row["si_sdr"]) - np.mean(row["si_sdr_input"]))
