"""Stage 7: the restored files, a program that makes them, and the document that the rules ask for."""

import platform
import shutil
from pathlib import Path
from typing import Any

import numpy as np
import soundfile

from leitai.arguments import Parser
from leitai.data.summary import RESULTS_FORMAT_VERSION
from leitai.errors import run_main
from leitai.files import read_json, write_text
from leitai.restoration.measuring import CAUSALITY_TRIALS, frame_times_ms, look_ahead_ms
from leitai.restoration.reports import describe_measures, format_scores
from leitai.restoration.stages.held_out import read_pairs
from leitai.runtime.framing import SAMPLE_RATE
from leitai.runtime.restorer import Restorer
from local.bundle import bundle_model, check_complete, describe_data, try_program, verbatim

REQUIREMENTS = ("numpy", "onnxruntime", "soundfile", "soxr")
FILES_TRIED = 3
FRAME_LIMIT_MS = 50


def describe(restorer: Restorer, samples: np.ndarray, results: dict[str, Any], trial: str) -> str:
    card, times, reach = restorer.card, frame_times_ms(restorer, samples), look_ahead_ms(restorer, samples)
    data, frozen = card["data"], card.get("frozen_parameters")
    scores = [format_scores(found, name) for name, found in results["sets"].items()]
    verdict = "causal: it looks no further than its frame" if reach < FRAME_LIMIT_MS else "not causal"
    return f"""# System description

{verbatim([card["description"], *["The demo: synthetic speech, whose figures are not results."] * data["demo"]])}

## Data

{describe_data(card)}

Training also degraded the clean speech afresh, by the settings in `config.yaml`.

## Size and speed

| | |
|---|---|
| Trained parameters | {card["parameters"]:,}{f", beside a frozen codec of {frozen:,}" if frozen else ""} |
| Multiply-adds a second, in matrix products and convolutions | {card["multiply_adds_a_second"] / 1e9:.3f} G |
| Algorithmic delay | {card["delay_ms"]:.1f} ms |
| Audio between two frames | {1000 * card["hop"] / SAMPLE_RATE:.1f} ms |
| Time for a frame: median, and 99th percentile | {np.median(times):.2f} ms, {np.percentile(times, 99):.2f} ms |

The times are of {len(times)} frames from samples to samples, with ONNX Runtime on one {platform.machine()} thread.
The rules ask for less than {FRAME_LIMIT_MS} ms.

## Causality

In {CAUSALITY_TRIALS} trials the input was replaced by noise from a random point on. The output first changed at most
{reach:.1f} ms before that point, so the model is {verdict}.

## Runs

Training took {card["training_seconds"] / 60:.1f} minutes on {card["trained_on"]}.
Install `program/requirements.txt` to run the model. {trial}

{verbatim([*describe_measures(next(iter(results["sets"].values()))), "Each cell is input -> output.", *scores])}
"""


def main() -> None:
    parser = Parser(__doc__)
    for name in ("model", "pairs", "restored", "results", "submission"):
        parser.add_argument(name, type=Path)
    options = parser.parse_args()
    pairs, folder = read_pairs(options.pairs), options.submission
    split = "test" if any(pair.set == "test" for pair in pairs) else "dev"
    inputs = [pair.file(options.pairs, "noisy") for pair in pairs if pair.set == split and pair.name]
    check_complete(len(inputs), [pair.utt for pair in pairs if pair.set == split and not pair.name])
    shutil.copytree(options.restored / split, folder / "outputs")
    bundle_model(options.model, folder / "program", REQUIREMENTS)
    shutil.copy(Path(__file__).with_name("restore.py"), folder / "program")
    shutil.copy(options.model / "config.yaml", folder)
    tried = {Path(file.name): file for file in inputs[:FILES_TRIED]}
    trial = try_program(folder / "program" / "restore.py", tried, folder / "outputs", tried)
    samples = soundfile.read(inputs[0], dtype="float32", always_2d=True)[0][:, 0]
    results = read_json(options.results, RESULTS_FORMAT_VERSION)
    write_text(folder / "system_description.md", describe(Restorer(options.model), samples, results, trial))
    print(f"  {len(inputs)} {split} files, the program and system_description.md")


if __name__ == "__main__":
    run_main(main)
