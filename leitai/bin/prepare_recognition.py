"""Stage 1: write the manifests of a corpus of transcribed speech."""

import importlib
from pathlib import Path

from leitai.arguments import switch
from leitai.data.corpus import ReadOptions
from leitai.data.readers import check_split_applies, prepare_parser, read_corpus
from leitai.errors import run_main
from leitai.recognition.stages.prepare import no_events, prepare_recognition


def main() -> None:
    parser = prepare_parser(__doc__)
    parser.add_argument("--text-rules", default="", help="the module whose `spoken` reads the corpus's mark-up")
    parser.add_argument("--split", default="")
    parser.add_argument("--extra-corpus", type=Path, action="append", default=[])
    parser.add_argument("--training", type=switch, default=True)
    options = parser.parse_args()
    reading = ReadOptions(
        "", options.encoding, options.pcm_format, options.allow_commands, options.split, transcripts=True
    )
    corpus, *extras = (
        read_corpus(p.absolute(), reading, options.layout) for p in (options.corpus, *options.extra_corpus)
    )
    check_split_applies(corpus, options.split)
    rules = importlib.import_module(options.text_rules) if options.text_rules else None
    spoken, events = getattr(rules, "spoken", str), getattr(rules, "events", no_events)
    about = {"demo": options.demo}
    prepare_recognition(corpus, options.manifests, about, spoken, extras, options.training, options.threads, events)


if __name__ == "__main__":
    run_main(main)
