"""Write a manifest folder for each cross-validation fold."""

from pathlib import Path

from leitai.arguments import Parser
from leitai.data.folds import write_folds
from leitai.errors import run_main


def main() -> None:
    parser = Parser(__doc__)
    parser.add_argument("manifests", type=Path)
    parser.add_argument("folds", type=Path)
    options = parser.parse_args()
    write_folds(options.manifests, options.folds)


if __name__ == "__main__":
    run_main(main)
