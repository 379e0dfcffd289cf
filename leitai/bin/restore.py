"""Stage 5: restore one job's share of the pairs on the CPU or, without --job, check that all are there."""

from pathlib import Path

from leitai.arguments import job_parser
from leitai.errors import run_main
from leitai.restoration.stages.decoding import check_restored, restore_job


def main() -> None:
    parser = job_parser(__doc__)
    for name in ("model", "pairs", "restored"):
        parser.add_argument(name, type=Path)
    options = parser.parse_args()
    if options.job:
        restore_job(options.model, options.pairs, options.restored, options.job, options.jobs)
    else:
        check_restored(options.pairs, options.restored)


if __name__ == "__main__":
    run_main(main)
