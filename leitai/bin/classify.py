"""Stage 5: classify one job's share of some splits, on the CPU."""

from pathlib import Path

from leitai.arguments import Parser
from leitai.data.manifests import cuts_with_audio, job_cuts
from leitai.errors import run_main
from leitai.runtime.classifier import Classifier
from leitai.tasks.classification.hypotheses import Scores, write_answers
from leitai.timing import Stopwatch


def main() -> None:
    parser = Parser(__doc__)
    parser.add_argument("--job", type=int, default=1)
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--splits", default="dev test")
    for name in ("model", "manifests", "answers"):
        parser.add_argument(name, type=Path)
    options = parser.parse_args()
    classifier = Classifier(options.model)
    cuts = job_cuts(options.manifests, options.splits.split(), options.job, options.jobs)
    by_utt, stopwatch = {}, Stopwatch()
    for cut, audio in cuts_with_audio(cuts):
        with stopwatch.decoding(cut.duration):
            by_utt[cut.id] = classifier.log_posteriors(audio, cut.sampling_rate)
    stopwatch.write(options.answers, options.job)
    write_answers(options.answers / f"job{options.job}", Scores(classifier.labels, by_utt))
    print(f"classified {len(by_utt)} utterances")


if __name__ == "__main__":
    run_main(main)
