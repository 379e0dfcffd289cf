"""Stage 4: average checkpoints, tune on dev, export, and check the export."""

from pathlib import Path

from leitai.arguments import Parser
from leitai.errors import run_main
from leitai.training.experiment import finalize


def main() -> None:
    parser = Parser(__doc__)
    for name in ("manifests", "features", "checkpoints", "model"):
        parser.add_argument(name, type=Path)
    options = parser.parse_args()
    finalize(options.manifests, options.features, options.checkpoints, options.model)


if __name__ == "__main__":
    run_main(main)
