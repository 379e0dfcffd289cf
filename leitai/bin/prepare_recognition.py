"""Stage 1: write the manifests of a corpus of transcribed speech."""

import importlib
from pathlib import Path

from leitai.arguments import switch
from leitai.data.corpus import ReadOptions
from leitai.data.readers import prepare_parser, read_corpus
from leitai.errors import UserError, run_main
from leitai.recognition.stages.prepare import prepare_recognition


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
    if options.split and corpus.split != options.split:
        raise UserError(
            f"--split {options.split} is for a release, and {corpus.path} has its own splits. Leave it out."
        )
    spoken = importlib.import_module(options.text_rules).spoken if options.text_rules else str
    about = {"demo": options.demo}
    prepare_recognition(corpus, options.manifests, about, spoken, extras, options.training, options.threads)


if __name__ == "__main__":
    run_main(main)
