"""Resolve a recogniser's configuration into EXP/config.yaml, and print the feature folder that it needs."""

import sys
from dataclasses import asdict
from pathlib import Path

from leitai.config import Settings
from leitai.data.summary import read_summary
from leitai.errors import UserError, run_main
from leitai.recognition.k2_backend import import_k2
from leitai.tasks.recognition.config import RecognitionConfig
from leitai.tasks.recognition.sources import describe_source
from leitai.training.checkpoints import Checkpoints
from leitai.training.choosing import configure_parser, feature_folder, write_settings


def fitted_to(source: Path, settings: Settings) -> Settings:
    """Fine-tuning keeps the network and the front end of the model that it starts from."""
    about = describe_source(source)
    print(f"Configuration: `model` and `frontend` are those of {source}.", file=sys.stderr)
    loss = settings.get("loss", {}) | ({} if about.streams else {"chunked_share": 0})
    return settings | {"model": about.config.model_dump(mode="json"), "frontend": asdict(about.frontend), "loss": loss}


def main() -> None:
    options = configure_parser(__doc__).parse_args()
    if "train" not in read_summary(options.manifests)["sets"]:
        raise UserError(
            "the corpus has no training data. Give some rows the split 'train', or decode it with --model or --whisper."
        )
    config = write_settings(options, fitted_to)
    assert isinstance(config, RecognitionConfig)
    if config.model.transducer and not Checkpoints(options.exp / "checkpoints").outcome():
        import_k2()  # before the features are made
    print(feature_folder(config, options.manifests.parent))


if __name__ == "__main__":
    run_main(main)
