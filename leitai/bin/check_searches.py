"""Check the names of searches, so that a slip shows before the training and not after it."""

import sys

from leitai.errors import run_main
from leitai.recognition.settings import Search, search_names


def main() -> None:
    for name in search_names(sys.argv[1:]):
        if name not in ("all", "default"):
            Search.parse(name)


if __name__ == "__main__":
    run_main(main)
