"""Stage 5: separate one job's share of the mixtures on the CPU or, without --job, check that all are there."""

from pathlib import Path

from leitai.arguments import job_parser
from leitai.errors import run_main
from leitai.separation.stages.decoding import check_separated, separate_job


def main() -> None:
    parser = job_parser(__doc__)
    for name in ("model", "mixtures", "separated"):
        parser.add_argument(name, type=Path)
    options = parser.parse_args()
    if options.job:
        separate_job(options.model, options.mixtures, options.separated, options.job, options.jobs)
    else:
        check_separated(options.mixtures, options.separated)


if __name__ == "__main__":
    run_main(main)
