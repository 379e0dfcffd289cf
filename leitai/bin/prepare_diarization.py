"""Stage 1: write the manifests of a corpus of conversations, or of single voices."""

from pathlib import Path

from leitai.arguments import switch
from leitai.data.corpus import ReadOptions
from leitai.data.readers import prepare_parser, read_corpus
from leitai.dialogues.prepare import prepare_diarization
from leitai.errors import run_main


def main() -> None:
    parser = prepare_parser(__doc__)
    parser.add_argument("--extra-corpus", type=Path, action="append", default=[])
    parser.add_argument("--training", type=switch, default=True)
    options = parser.parse_args()
    reading = ReadOptions("", options.encoding, options.pcm_format, options.allow_commands)
    corpus, *others = (
        read_corpus(p.absolute(), reading, options.layout) for p in (options.corpus, *options.extra_corpus)
    )
    about = {"demo": options.demo}
    prepare_diarization(corpus, others, options.manifests, about, options.encoding, options.training, options.threads)


if __name__ == "__main__":
    run_main(main)
