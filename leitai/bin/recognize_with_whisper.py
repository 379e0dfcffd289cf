"""Stage 5: recognise one job's share of dev and test with an untuned Whisper or, without --job, gather the answers."""

from pathlib import Path

from leitai.arguments import job_parser
from leitai.errors import run_main
from leitai.recognition.stages.whisper_row import decode_job, merge


def main() -> None:
    parser = job_parser(__doc__)
    parser.add_argument("whisper")
    for name in ("manifests", "answers"):
        parser.add_argument(name, type=Path)
    options = parser.parse_args()
    if options.job:
        decode_job(options.whisper, options.manifests, options.answers, options.job, options.jobs)
    else:
        merge(options.whisper, options.manifests, options.answers)


if __name__ == "__main__":
    run_main(main)
