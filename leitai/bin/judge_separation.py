"""Stage 6: score one job's share of the separated mixtures or, without --job, gather the jobs' scores."""

from pathlib import Path

from leitai.arguments import job_parser
from leitai.errors import run_main
from leitai.separation.stages.results import judge_job, merge_jobs


def main() -> None:
    parser = job_parser(__doc__)
    for name in ("mixtures", "separated", "scores"):
        parser.add_argument(name, type=Path)
    options = parser.parse_args()
    if options.job:
        judge_job(options.mixtures, options.separated, options.scores, options.job, options.jobs)
    else:
        merge_jobs(options.mixtures, options.scores)


if __name__ == "__main__":
    run_main(main)
