"""Stage 5: diarize one job's share of dev and test with each of the model's methods, on the CPU."""

from pathlib import Path

from leitai.arguments import Parser
from leitai.data.manifests import read_cuts, share_of_job, source_of
from leitai.data.rttm import write_rttm
from leitai.diarization.diarizer import Diarizer
from leitai.diarization.settings import SpeakerCount
from leitai.diarization.stages.decoding import DECODED_SPLITS, job_folder
from leitai.errors import run_main
from leitai.timing import Stopwatch


def main() -> None:
    parser = Parser(__doc__)
    parser.add_argument("--job", type=int, default=1)
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--speakers", default="")
    for name in ("model", "dialogues", "answers"):
        parser.add_argument(name, type=Path)
    options = parser.parse_args()
    diarizer, count = Diarizer(options.model), SpeakerCount.parse(options.speakers) if options.speakers else None
    cuts = share_of_job(read_cuts(options.dialogues, DECODED_SPLITS), options.job, options.jobs)
    stopwatch = Stopwatch()
    with stopwatch.decoding(sum(cut.duration for cut in cuts)):
        found = {cut.id: diarizer(source_of(cut), diarizer.methods, count) for cut in cuts}
    stopwatch.write(options.answers, options.job)
    for method in diarizer.methods:
        path = job_folder(options.answers, options.job) / f"{method}.rttm"
        write_rttm(path, {name: answers[method] for name, answers in found.items()})
    print(f"diarized {len(found)} recordings")


if __name__ == "__main__":
    run_main(main)
