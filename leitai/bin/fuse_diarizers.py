"""Stage 4: one model folder whose members vote, by DOVER-Lap."""

from pathlib import Path

from leitai.arguments import Parser
from leitai.diarization.stages.assembly import fuse
from leitai.errors import run_main


def main() -> None:
    parser = Parser(__doc__)
    parser.add_argument("members", type=Path, nargs="+")
    parser.add_argument("model", type=Path)
    options = parser.parse_args()
    fuse(options.members, options.model)


if __name__ == "__main__":
    run_main(main)
