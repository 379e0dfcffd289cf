"""Stage 3: train, or go on training."""

from pathlib import Path

from leitai.arguments import Parser
from leitai.errors import run_main
from leitai.training.experiment import train


def main() -> None:
    parser = Parser(__doc__)
    parser.add_argument("--ngpu", type=int, help="by default, a GPU is used if there is one")
    for name in ("config", "manifests", "features", "checkpoints"):
        parser.add_argument(name, type=Path)
    options = parser.parse_args()
    train(options.config, options.manifests, options.features, options.checkpoints, options.ngpu)


if __name__ == "__main__":
    run_main(main)
