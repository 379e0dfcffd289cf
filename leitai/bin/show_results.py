"""Print a results.json as tables."""

import importlib
from pathlib import Path
from typing import Any

from leitai.arguments import Parser
from leitai.data.summary import RESULTS_FORMAT_VERSION
from leitai.errors import run_main
from leitai.files import read_json

FORMATTERS = {
    "classification": "leitai.tasks.classification.results",
    "diarization": "leitai.diarization.stages.results",
    "recognition": "leitai.recognition.stages.results",
    "restoration": "leitai.restoration.stages.results",
    "separation": "leitai.separation.stages.results",
    "stutter_detection": "leitai.stutter.stages.results",
}


def formatted(results: dict[str, Any]) -> str:
    return str(importlib.import_module(FORMATTERS[results["task"]]).format_results(results))


def main() -> None:
    parser = Parser(__doc__)
    parser.add_argument("results", type=Path)
    print(f"\n{formatted(read_json(parser.parse_args().results, RESULTS_FORMAT_VERSION))}\n")


if __name__ == "__main__":
    run_main(main)
