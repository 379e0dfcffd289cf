"""Stage 6: score a classifier's answers, or pool those of several folds."""

from pathlib import Path

from leitai.arguments import Parser
from leitai.data.summary import RESULTS_FORMAT_VERSION
from leitai.errors import run_main
from leitai.files import write_json
from leitai.tasks.classification.results import score_experiment


def main() -> None:
    parser = Parser(__doc__)
    parser.add_argument("folders", type=Path, nargs="+", metavar="MANIFESTS ANSWERS")
    parser.add_argument("results", type=Path)
    options = parser.parse_args()
    runs = list(zip(options.folders[::2], options.folders[1::2], strict=True))
    write_json(options.results, score_experiment(runs), RESULTS_FORMAT_VERSION)


if __name__ == "__main__":
    run_main(main)
