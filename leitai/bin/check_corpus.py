"""Stage 0: check that a path is a corpus in a layout that can be read."""

from pathlib import Path

from leitai.arguments import Parser
from leitai.data.readers import find_reader
from leitai.data.summary import DATA_FORMAT_VERSION
from leitai.errors import run_main
from leitai.files import write_json


def main() -> None:
    parser = Parser(__doc__)
    parser.add_argument("--layout", default="", help="the module that reads the recipe's official corpus")
    parser.add_argument("--reader", default="", help="a .py file of the user's, which comes first")
    parser.add_argument("corpus", type=Path)
    parser.add_argument("record", type=Path)
    options = parser.parse_args()
    reader = find_reader(options.corpus, f"{options.reader},{options.layout}")
    write_json(options.record, {"corpus": str(options.corpus), "found": reader.DESCRIPTION}, DATA_FORMAT_VERSION)


if __name__ == "__main__":
    run_main(main)
