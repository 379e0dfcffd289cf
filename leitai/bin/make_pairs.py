"""Stage 1: write the fixed dev and test pairs."""

from pathlib import Path

from leitai.arguments import Parser
from leitai.errors import UserError, run_main
from leitai.restoration.simulator import SimulatorConfig
from leitai.restoration.stages.pairs import make_pairs


def main() -> None:
    parser = Parser(__doc__)
    parser.add_argument("--noise", type=Path)
    parser.add_argument("--rir", type=Path)
    parser.add_argument("--count", type=int, required=True)
    for name in ("manifests", "pairs"):
        parser.add_argument(name, type=Path)
    options = parser.parse_args()
    if options.count < 1:
        raise UserError("--pairs must be at least 1")
    simulation = SimulatorConfig(noise_corpus=options.noise, rir_corpus=options.rir)
    make_pairs(options.manifests, options.pairs, options.count, simulation)


if __name__ == "__main__":
    run_main(main)
