"""Stage 5: label one job's share of dev and test on the CPU or, without --job, gather the jobs' answers."""

from pathlib import Path

from leitai.arguments import job_parser
from leitai.errors import run_main
from leitai.stutter.stages.decoding import decode_job, merge_jobs


def main() -> None:
    parser = job_parser(__doc__)
    for name in ("model", "manifests", "answers"):
        parser.add_argument(name, type=Path)
    options = parser.parse_args()
    if options.job:
        decode_job(options.model, options.manifests, options.answers, options.job, options.jobs)
    else:
        merge_jobs(options.model, options.manifests, options.answers)


if __name__ == "__main__":
    run_main(main)
