"""Gather the jobs' answers into a folder for each split, and check that none is missing."""

from pathlib import Path

from leitai.arguments import Parser
from leitai.errors import run_main
from leitai.tasks.classification.decoding import merge_jobs


def main() -> None:
    parser = Parser(__doc__)
    parser.add_argument("--splits", default="dev test")
    for name in ("model", "manifests", "answers"):
        parser.add_argument(name, type=Path)
    options = parser.parse_args()
    merge_jobs(options.model, options.manifests, options.splits.split(), options.answers)


if __name__ == "__main__":
    run_main(main)
