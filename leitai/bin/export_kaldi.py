"""Write a manifest folder as Kaldi data directories."""

from pathlib import Path

from leitai.arguments import Parser
from leitai.data.kaldi_export import export_kaldi
from leitai.errors import run_main


def main() -> None:
    parser = Parser(__doc__)
    parser.add_argument("manifests", type=Path)
    parser.add_argument("folder", type=Path)
    options = parser.parse_args()
    export_kaldi(options.manifests, options.folder)


if __name__ == "__main__":
    run_main(main)
