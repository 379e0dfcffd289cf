"""Resolve a recogniser's configuration into EXP/config.yaml, and print the feature folder that it needs."""

import sys
from dataclasses import asdict
from pathlib import Path

from leitai.config import Settings
from leitai.errors import run_main
from leitai.tasks.recognition.sources import describe_source
from leitai.training.choosing import configure, configure_parser


def fitted_to(source: Path, settings: Settings) -> Settings:
    """Fine-tuning keeps the network and the front end of the model that it starts from."""
    about = describe_source(source)
    print(f"Configuration: `model` and `frontend` are those of {source}.", file=sys.stderr)
    loss = settings.get("loss", {}) | ({} if about.streams else {"chunked_share": 0})
    return settings | {"model": about.config.model_dump(mode="json"), "frontend": asdict(about.frontend), "loss": loss}


def main() -> None:
    print(configure(configure_parser(__doc__).parse_args(), fitted_to))


if __name__ == "__main__":
    run_main(main)
