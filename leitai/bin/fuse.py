"""Stage 4: join classifiers into one model folder."""

from pathlib import Path

from leitai.arguments import Parser
from leitai.errors import run_main
from leitai.tasks.classification.fusion import fuse


def main() -> None:
    parser = Parser(__doc__)
    parser.add_argument("manifests", type=Path)
    parser.add_argument("members", type=Path, nargs="+")
    parser.add_argument("model", type=Path)
    options = parser.parse_args()
    fuse(options.manifests, options.members, options.model)


if __name__ == "__main__":
    run_main(main)
