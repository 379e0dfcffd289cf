"""Stage 1: make a corpus of dialogues from single voices."""

from pathlib import Path

from leitai.arguments import Parser
from leitai.config import read_yaml, validated
from leitai.dialogues.simulator import SimulationConfig, simulate
from leitai.errors import run_main


def main() -> None:
    parser = Parser(__doc__)
    parser.add_argument("--noise", type=Path)
    parser.add_argument("--rir", type=Path)
    for name in ("config", "utterances", "corpus"):
        parser.add_argument(name, type=Path)
    options = parser.parse_args()
    config = validated(SimulationConfig, read_yaml(options.config), options.config)
    simulate(options.utterances, config, options.noise, options.rir, options.corpus)


if __name__ == "__main__":
    run_main(main)
