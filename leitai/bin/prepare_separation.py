"""Stage 1: write the manifests of corpora of speech, of instruments, and of mixtures with their sources."""

from pathlib import Path

from leitai.arguments import switch
from leitai.data.corpus import ReadOptions
from leitai.data.readers import prepare_parser, read_corpus
from leitai.errors import run_main
from leitai.separation.stages.prepare import prepare_separation


def main() -> None:
    parser = prepare_parser(__doc__)
    parser.add_argument("--extra-corpus", type=Path, action="append", default=[])
    parser.add_argument("--instruments", type=Path, action="append", default=[])
    parser.add_argument("--training", type=switch, default=True)
    options = parser.parse_args()
    reading = ReadOptions("", options.encoding, options.pcm_format, options.allow_commands)
    corpora, solos = (
        [read_corpus(path.absolute(), reading, options.layout) for path in paths]
        for paths in ([options.corpus, *options.extra_corpus], options.instruments)
    )
    prepare_separation(corpora, solos, options.manifests, {"demo": options.demo}, options.training, options.threads)


if __name__ == "__main__":
    run_main(main)
