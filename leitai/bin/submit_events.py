"""Stage 7: write the test clips' labels, and check them."""

from pathlib import Path

from leitai.arguments import Parser
from leitai.errors import run_main
from leitai.stutter.stages.results import submit


def main() -> None:
    parser = Parser(__doc__)
    for name in ("manifests", "answers", "submission"):
        parser.add_argument(name, type=Path)
    options = parser.parse_args()
    submit(options.manifests, options.answers, options.submission)


if __name__ == "__main__":
    run_main(main)
