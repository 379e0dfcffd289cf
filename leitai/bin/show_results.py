"""Print a results.json as tables."""

from pathlib import Path

from leitai.arguments import Parser
from leitai.errors import run_main
from leitai.files import read_json
from leitai.tasks.classification.results import RESULTS_FORMAT_VERSION, format_results


def main() -> None:
    parser = Parser(__doc__)
    parser.add_argument("results", type=Path)
    results = read_json(parser.parse_args().results, RESULTS_FORMAT_VERSION)
    print(f"\n{format_results(results)}\n")


if __name__ == "__main__":
    run_main(main)
