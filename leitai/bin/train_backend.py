"""Stage 4: estimate LDA and PLDA."""

from pathlib import Path

from leitai.arguments import Parser
from leitai.clustering.backend import Backend
from leitai.diarization.stages.config import BackendConfig, read_section
from leitai.diarization.stages.stored_embeddings import read_embeddings
from leitai.errors import UserError, run_main


def main() -> None:
    parser = Parser(__doc__)
    for name in ("config", "embeddings", "backend"):
        parser.add_argument(name, type=Path)
    options = parser.parse_args()
    if not (found := read_embeddings(options.embeddings, "train")):
        raise UserError(f"{options.embeddings} holds no training embeddings")
    vectors, speakers = found
    backend = Backend.estimate(vectors, speakers, read_section(BackendConfig, options.config).size)
    backend.save(options.backend)
    print(f"  {len(backend.between)} dimensions, from {len(vectors):,} windows of {len(set(speakers)):,} voices")


if __name__ == "__main__":
    run_main(main)
