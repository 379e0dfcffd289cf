"""Stage 6: average the mixtures' scores."""

from pathlib import Path

from leitai.arguments import Parser
from leitai.data.summary import RESULTS_FORMAT_VERSION
from leitai.errors import run_main
from leitai.files import write_json
from leitai.separation.stages.results import score_experiment


def main() -> None:
    parser = Parser(__doc__)
    for name in ("model", "mixtures", "scores", "results"):
        parser.add_argument(name, type=Path)
    options = parser.parse_args()
    write_json(
        options.results, score_experiment(options.model, options.mixtures, options.scores), RESULTS_FORMAT_VERSION
    )


if __name__ == "__main__":
    run_main(main)
