"""Stage 6: average the files' scores."""

from pathlib import Path

from leitai.arguments import Parser
from leitai.data.summary import RESULTS_FORMAT_VERSION
from leitai.errors import run_main
from leitai.files import write_json
from leitai.restoration.stages.results import score_experiment


def main() -> None:
    parser = Parser(__doc__)
    for name in ("model", "pairs", "inputs", "outputs", "results"):
        parser.add_argument(name, type=Path)
    options = parser.parse_args()
    results = score_experiment(options.model, options.pairs, options.inputs, options.outputs)
    write_json(options.results, results, RESULTS_FORMAT_VERSION)


if __name__ == "__main__":
    run_main(main)
