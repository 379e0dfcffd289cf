"""Stage 5: join the jobs' RTTM files, split by split."""

from pathlib import Path

from leitai.arguments import Parser
from leitai.diarization.stages.decoding import merge_jobs
from leitai.errors import run_main


def main() -> None:
    parser = Parser(__doc__)
    parser.add_argument("--speakers", default="")
    for name in ("model", "dialogues", "answers"):
        parser.add_argument(name, type=Path)
    options = parser.parse_args()
    merge_jobs(options.model, options.dialogues, options.speakers, options.answers)


if __name__ == "__main__":
    run_main(main)
