"""Resolve a restorer's or a separator's configuration into EXP/config.yaml, and print the folder of its audio bank."""

from leitai.errors import run_main
from leitai.training.choosing import configure_parser, write_settings


def main() -> None:
    parser = configure_parser(__doc__)
    parser.add_argument("--section", required=True, help="the one that names the noises and the rooms")
    parser.add_argument("--noise")
    parser.add_argument("--rir")
    options = parser.parse_args()
    sounds = {f"{kind}_corpus": listing for kind in ("noise", "rir") if (listing := getattr(options, kind))}
    write_settings(options, given={options.section: sounds})
    print(options.manifests.parent / "audio")


if __name__ == "__main__":
    run_main(main)
