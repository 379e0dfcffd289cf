"""Stage 1: write a corpus's manifests."""

from leitai.data.corpus import ReadOptions
from leitai.data.prepare import prepare
from leitai.data.readers import prepare_parser, read_corpus
from leitai.errors import run_main


def main() -> None:
    parser = prepare_parser(__doc__)
    parser.add_argument("--label", default="label")
    options = parser.parse_args()
    reading = ReadOptions(options.label, options.encoding, options.pcm_format, options.allow_commands)
    corpus = read_corpus(options.corpus.absolute(), reading, options.layout)
    prepare(corpus, options.manifests, {"label": options.label, "demo": options.demo}, options.threads)


if __name__ == "__main__":
    run_main(main)
