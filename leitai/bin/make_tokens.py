"""Stage 2: list the units, spell each utterance in them, and measure the features."""

from pathlib import Path
from typing import cast

from leitai.arguments import Parser
from leitai.config import read_yaml
from leitai.errors import run_main
from leitai.tasks.recognition.config import RecognitionConfig
from leitai.tasks.recognition.tokens import make_tokens
from leitai.training.experiment import parse_config


def main() -> None:
    parser = Parser(__doc__)
    for name in ("config", "manifests", "features", "tokens"):
        parser.add_argument(name, type=Path)
    options = parser.parse_args()
    config = cast(RecognitionConfig, parse_config(read_yaml(options.config), options.config))
    make_tokens(config, options.manifests, options.features, options.tokens)


if __name__ == "__main__":
    run_main(main)
