"""Stage 6: score a detector's answers."""

from pathlib import Path

from leitai.arguments import Parser
from leitai.data.summary import RESULTS_FORMAT_VERSION
from leitai.errors import run_main
from leitai.files import write_json
from leitai.stutter.stages.results import score_experiment


def main() -> None:
    parser = Parser(__doc__)
    for name in ("manifests", "answers", "results"):
        parser.add_argument(name, type=Path)
    options = parser.parse_args()
    write_json(options.results, score_experiment(options.manifests, options.answers), RESULTS_FORMAT_VERSION)


if __name__ == "__main__":
    run_main(main)
