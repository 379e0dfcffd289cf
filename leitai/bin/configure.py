"""Resolve an experiment's configuration into EXP/config.yaml, and print the feature folder that it needs."""

from leitai.errors import run_main
from leitai.training.choosing import configure, configure_parser


def main() -> None:
    print(configure(configure_parser(__doc__).parse_args()))


if __name__ == "__main__":
    run_main(main)
