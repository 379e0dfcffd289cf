"""Stage 6: score every method against every version of the reference."""

from pathlib import Path

from leitai.arguments import Parser
from leitai.data.summary import RESULTS_FORMAT_VERSION
from leitai.diarization.stages.results import score_experiment
from leitai.errors import run_main
from leitai.files import write_json


def main() -> None:
    parser = Parser(__doc__)
    parser.add_argument("--reference", default="")
    parser.add_argument("--trials", type=Path, help="embeddings of single voices, for their equal error rate")
    for name in ("dialogues", "answers", "results"):
        parser.add_argument(name, type=Path)
    options = parser.parse_args()
    results = score_experiment(options.dialogues, options.answers, options.reference, options.trials)
    write_json(options.results, results, RESULTS_FORMAT_VERSION)


if __name__ == "__main__":
    run_main(main)
