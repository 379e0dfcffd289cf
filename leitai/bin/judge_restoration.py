"""Stage 6: score one job's share of the inputs or the restored files or, without --job, gather the jobs' scores."""

from pathlib import Path

from leitai.arguments import job_parser
from leitai.errors import run_main
from leitai.restoration.stages.results import judge_job, merge_jobs


def main() -> None:
    parser = job_parser(__doc__)
    parser.add_argument("--whisper", required=True)
    parser.add_argument("--without-pesq", action="store_true", help="only marks the step, to be redone with it")
    parser.add_argument("--restored", type=Path)
    parser.add_argument("--inputs", type=Path, help="the inputs' scores, whose transcripts are used again")
    for name in ("pairs", "scores"):
        parser.add_argument(name, type=Path)
    options = parser.parse_args()
    if options.job:
        sources = (options.pairs, options.restored, options.inputs)
        judge_job(*sources, options.whisper, options.scores, options.job, options.jobs)
    else:
        merge_jobs(options.pairs, options.whisper, options.scores)


if __name__ == "__main__":
    run_main(main)
