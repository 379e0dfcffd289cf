"""Stage 7: the separated sources, a program that makes them, and a statement of size and data."""

import shutil
from pathlib import Path
from typing import Any

from leitai.arguments import Parser
from leitai.data.summary import RESULTS_FORMAT_VERSION
from leitai.errors import run_main
from leitai.files import read_json, write_text
from leitai.runtime.card import read_card
from leitai.separation.folders import MIXTURE_FILE
from leitai.separation.reports import format_scores
from leitai.separation.stages.held_out import FIRST_SUFFIX, RECORDED_SUFFIX, RELEASE_SUFFIX, read_mixtures
from local.bundle import bundle_model, check_complete, describe_data, try_program, verbatim

REQUIREMENTS = ("numpy", "onnxruntime", "soundfile", "soxr")
MIXTURES_TRIED = 2
POINTS_UNDER_MB = {5: 20, 10: 16, 15: 12, 20: 10, float("inf"): 8}


def describe(model: Path, results: dict[str, Any], trial: str) -> str:
    card, megabytes = read_card(model), sum(file.stat().st_size for file in model.iterdir()) / 1e6
    points = next(points for limit, points in POINTS_UNDER_MB.items() if megabytes < limit)
    trained = card["parameters"] > 0
    training = f"Training took {card['training_seconds'] / 60:.1f} minutes on {card['trained_on']}." if trained else ""
    demo = ["The demo: synthetic audio, whose figures are not results."] * results["data"]["demo"]
    return f"""# System description

{verbatim([card["description"], *demo])}

## Size

| | |
|---|---|
| Parameters, in float32 | {card["parameters"]:,} |
| `program/model` | {megabytes:.2f} MB, which the rules give {points} of 20 points |

## Data

{describe_data(card)}

{"Training mixed these afresh, by the settings in `config.yaml`. " * trained}{training}

## Runs

Install `program/requirements.txt` to run the model. {trial}

{verbatim([format_scores(results["sets"])] if results["sets"] else [])}
"""


def main() -> None:
    parser = Parser(__doc__)
    for name in ("model", "mixtures", "separated", "results", "submission"):
        parser.add_argument(name, type=Path)
    options = parser.parse_args()
    folder, program = options.submission, options.submission / "program"
    mixtures = [each for each in read_mixtures(options.mixtures) if not each.set.endswith(FIRST_SUFFIX)]
    # The corpus's own mixtures come before those that were simulated here, and test before dev.
    mixtures = [each for each in mixtures if each.set.endswith((RELEASE_SUFFIX, RECORDED_SUFFIX))] or mixtures
    listed = [each for each in mixtures if each.set.startswith("test")] or mixtures
    mixtures = [each for each in listed if each.usable]
    check_complete(len(mixtures), [each.name for each in listed if not each.usable])
    for name in {each.set for each in mixtures}:
        shutil.copytree(options.separated / name, folder / "outputs" / name)

    classical = read_card(options.model)["method"] == "nmf"
    bundle_model(options.model, program, [*REQUIREMENTS, *["pyroomacoustics"] * classical])
    shutil.copy(Path(__file__).with_name("separate.py"), program)
    if not classical:
        shutil.copy(options.model / "config.yaml", folder)
    tried = {Path(each.set, each.name): each.folder(options.mixtures) for each in mixtures[:MIXTURES_TRIED]}
    inputs = {name / MIXTURE_FILE: own / MIXTURE_FILE for name, own in tried.items()}
    expected = [
        file.relative_to(folder / "outputs") for name in tried for file in (folder / "outputs" / name).glob("*.wav")
    ]
    trial = try_program(program / "separate.py", inputs, folder / "outputs", expected)
    results = read_json(options.results, RESULTS_FORMAT_VERSION)
    write_text(folder / "system_description.md", describe(program / "model", results, trial))
    print(f"  the sources of {len(mixtures)} mixtures, the program and system_description.md")


if __name__ == "__main__":
    run_main(main)
