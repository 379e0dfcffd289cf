"""Stage 1: write the manifests of a corpus of clips with stuttering events."""

import importlib

from leitai.arguments import switch
from leitai.data.corpus import ReadOptions
from leitai.data.readers import check_split_applies, prepare_parser, read_corpus
from leitai.errors import run_main
from leitai.stutter.stages.prepare import prepare_detection


def main() -> None:
    parser = prepare_parser(__doc__)
    parser.add_argument("--text-rules", required=True, help="the module whose `events` reads the corpus's mark-up")
    parser.add_argument("--split", default="")
    parser.add_argument("--training", type=switch, default=True)
    options = parser.parse_args()
    reading = ReadOptions(
        "", options.encoding, options.pcm_format, options.allow_commands, options.split, transcripts=True
    )
    corpus = read_corpus(options.corpus.absolute(), reading, options.layout)
    check_split_applies(corpus, options.split)
    events = importlib.import_module(options.text_rules).events
    prepare_detection(corpus, options.manifests, {"demo": options.demo}, events, options.training, options.threads)


if __name__ == "__main__":
    run_main(main)
