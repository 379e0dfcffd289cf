"""Stage 4: put the parts into one model folder, and tune its settings on dev."""

from pathlib import Path

from leitai.arguments import Parser
from leitai.diarization.stages.assembly import assemble, tune_on_dev
from leitai.diarization.stages.config import DiarizerConfig, read_section
from leitai.errors import run_main


def main() -> None:
    parser = Parser(__doc__)
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--speakers", default="")
    parser.add_argument("--reference", default="")
    for name in ("config", "embedding", "detector", "backend", "dialogues", "model"):
        parser.add_argument(name, type=Path)
    options = parser.parse_args()
    config, speakers = read_section(DiarizerConfig, options.config), options.speakers or "free"
    assemble(options.embedding, options.detector, options.backend, options.model)
    tune_on_dev(options.model, options.dialogues, config, speakers, options.reference, options.threads)


if __name__ == "__main__":
    run_main(main)
