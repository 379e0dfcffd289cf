"""Stage 4: write the model folder of the separator that needs no training."""

from pathlib import Path

from leitai.arguments import Parser
from leitai.errors import run_main
from leitai.runtime.card import write_card

CARD = {
    "task": "separation",
    "description": "FastMNMF2, without training",
    "data": {"name": "none", "sets": {}, "demo": False},
    "outside_data": [],
    "parameters": 0,
    "method": "nmf",
    "microphones": 2,
    "settings": {"window": 2048, "components": 4, "iterations": 30},
}


def main() -> None:
    parser = Parser(__doc__)
    parser.add_argument("model", type=Path)
    write_card(parser.parse_args().model, CARD)


if __name__ == "__main__":
    run_main(main)
