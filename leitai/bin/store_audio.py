"""Stage 2: put one job's share of the audio into the audio bank or, without --job, check that it is whole."""

from pathlib import Path

from leitai.arguments import job_parser
from leitai.data.audio_bank import TRAINED_WITH, finish_bank, store_job
from leitai.errors import run_main


def main() -> None:
    parser = job_parser(__doc__)
    parser.add_argument("--splits", type=lambda names: names.split(","), default=TRAINED_WITH)
    for name in ("manifests", "bank"):
        parser.add_argument(name, type=Path)
    options = parser.parse_args()
    if options.job:
        store_job(options.manifests, options.bank, options.job, options.jobs, options.splits)
    else:
        finish_bank(options.manifests, options.bank, options.splits)


if __name__ == "__main__":
    run_main(main)
