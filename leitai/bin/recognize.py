"""Stage 5: recognise one job's share of dev and test on the CPU or, without --job, gather the jobs' answers."""

from pathlib import Path

from leitai.arguments import job_parser
from leitai.errors import run_main
from leitai.recognition.recognizer import Recognizer
from leitai.recognition.stages.decoding import chosen_searches, decode_job, merge_jobs


def main() -> None:
    parser = job_parser(__doc__)
    parser.add_argument("--search", action="append", default=[])
    parser.add_argument("--hotwords", default="")
    parser.add_argument("--encoding", default="utf-8")
    for name in ("model", "manifests", "answers"):
        parser.add_argument(name, type=Path)
    options = parser.parse_args()
    recognizer = Recognizer(options.model)
    if options.hotwords:
        recognizer.use_hotwords(Path(options.hotwords), options.encoding)
    searches = chosen_searches(recognizer, options.search)
    if options.job:
        decode_job(recognizer, searches, options.manifests, options.answers, options.job, options.jobs)
    else:
        card = {**recognizer.card, "hotwords": options.hotwords}
        merge_jobs(card, list(map(str, searches)), options.manifests, options.answers)


if __name__ == "__main__":
    run_main(main)
