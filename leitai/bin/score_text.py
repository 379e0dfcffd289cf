"""Stage 6: score recognised text. Each set's aligned errors go beside the results."""

from pathlib import Path

from leitai.arguments import Parser
from leitai.data.summary import RESULTS_FORMAT_VERSION
from leitai.errors import run_main
from leitai.files import write_json, write_lines
from leitai.recognition.reports import error_lines
from leitai.recognition.stages.results import score_experiment


def main() -> None:
    parser = Parser(__doc__)
    for name in ("manifests", "answers", "results"):
        parser.add_argument(name, type=Path)
    options = parser.parse_args()
    results, alignments = score_experiment(options.manifests, options.answers)
    for split, edits in alignments.items():
        write_lines(options.results.with_name(f"errors_{split}.txt"), error_lines(edits))
    write_json(options.results, results, RESULTS_FORMAT_VERSION)


if __name__ == "__main__":
    run_main(main)
