"""Stage 2: write the fixed dev and test mixtures."""

from pathlib import Path

from leitai.arguments import Parser
from leitai.errors import run_main
from leitai.separation.mixer import MixingConfig
from leitai.separation.stages.mixtures import make_mixtures


def main() -> None:
    parser = Parser(__doc__)
    parser.add_argument("--noise", type=Path)
    parser.add_argument("--rir", type=Path)
    parser.add_argument("--count", type=int, required=True)
    for name in ("manifests", "bank", "mixtures"):
        parser.add_argument(name, type=Path)
    options = parser.parse_args()
    mixing = MixingConfig(noise_corpus=options.noise, rir_corpus=options.rir)
    make_mixtures(options.manifests, options.bank, options.mixtures, options.count, mixing)


if __name__ == "__main__":
    run_main(main)
