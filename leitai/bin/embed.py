"""Embed one job's share of the training speech for a back end or, without its configuration, of the trials."""

from pathlib import Path

from leitai.arguments import Parser
from leitai.diarization.stages.config import BackendConfig, read_section
from leitai.diarization.stages.embeddings import embed_training, embed_trials
from leitai.errors import run_main


def main() -> None:
    parser = Parser(__doc__)
    parser.add_argument("--job", type=int, default=1)
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--backend-config", type=Path)
    for name in ("model", "utterances", "embeddings"):
        parser.add_argument(name, type=Path)
    options = parser.parse_args()
    share = (options.utterances, options.embeddings, options.job, options.jobs)
    if options.backend_config:
        embed_training(options.model, read_section(BackendConfig, options.backend_config), *share)
    else:
        embed_trials(options.model, *share)


if __name__ == "__main__":
    run_main(main)
