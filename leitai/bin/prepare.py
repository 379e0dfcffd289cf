"""Stage 1: write a corpus's manifests."""

from pathlib import Path

from leitai.arguments import Parser, switch
from leitai.audio import DEFAULT_PCM_FORMAT
from leitai.data.corpus import ReadOptions
from leitai.data.prepare import prepare
from leitai.data.readers import read_corpus
from leitai.errors import run_main


def main() -> None:
    parser = Parser(__doc__)
    parser.add_argument("--layout", default="", help="the module that reads the recipe's official corpus")
    parser.add_argument("--label", default="label")
    parser.add_argument("--encoding", default="utf-8")
    parser.add_argument("--pcm-format", default=DEFAULT_PCM_FORMAT)
    parser.add_argument("--allow-commands", type=switch, default=False)
    parser.add_argument("--demo", type=switch, default=False)
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("manifests", type=Path)
    options = parser.parse_args()
    reading = ReadOptions(options.label, options.encoding, options.pcm_format, options.allow_commands)
    corpus = read_corpus(options.corpus.absolute(), reading, options.layout)
    prepare(corpus, options.manifests, {"label": options.label, "demo": options.demo}, options.threads)


if __name__ == "__main__":
    run_main(main)
