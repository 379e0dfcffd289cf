"""Stage 0: add simulated stutter to the dev and test speech of a fluent corpus."""

from leitai.arguments import switch
from leitai.data.corpus import ReadOptions
from leitai.data.readers import prepare_parser, read_corpus
from leitai.errors import run_main
from leitai.recognition.recognizer import Recognizer
from leitai.stutter.stages.simulation import simulate


def main() -> None:
    parser = prepare_parser(__doc__)
    parser.add_argument("--aligner", default="", help="a recogniser's model folder")
    parser.add_argument("--training", type=switch, default=True)
    options = parser.parse_args()
    reading = ReadOptions("", options.encoding, options.pcm_format, options.allow_commands, transcripts=True)
    corpus = read_corpus(options.corpus.absolute(), reading, options.layout)
    simulate(corpus, options.manifests, Recognizer(options.aligner) if options.aligner else None, options.training)


if __name__ == "__main__":
    run_main(main)
