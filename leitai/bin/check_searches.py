"""Check what only decoding needs, so that a slip shows before the training and not after it."""

from pathlib import Path

from leitai.arguments import Parser
from leitai.errors import run_main
from leitai.files import read_lines
from leitai.recognition.hotwords import read_phrases
from leitai.recognition.ngram import read_arpa
from leitai.recognition.settings import Search, search_names


def main() -> None:
    parser = Parser(__doc__)
    parser.add_argument("--search", action="append", default=[])
    parser.add_argument("--lm-text", type=Path, action="append", default=[])
    for name in ("--arpa", "--hotwords", "--encoding"):
        parser.add_argument(name, required=True)
    options = parser.parse_args()
    for name in search_names(options.search):
        if name not in ("all", "default"):
            Search.parse(name)
    for path in options.lm_text:
        read_lines(path, options.encoding)
    for path, read in ((options.arpa, read_arpa), (options.hotwords, read_phrases)):
        if path:
            read(Path(path), options.encoding)


if __name__ == "__main__":
    run_main(main)
