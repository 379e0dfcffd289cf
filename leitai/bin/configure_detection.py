"""Resolve a detector's configuration into EXP/config.yaml, and print the feature folder that it needs."""

import sys
from dataclasses import asdict
from pathlib import Path

from leitai.config import Settings
from leitai.data.provenance import check_no_leak
from leitai.data.summary import read_summary
from leitai.errors import UserError, run_main
from leitai.stutter.stages.clips import read_clips
from leitai.tasks.recognition.sources import describe_source
from leitai.training.choosing import configure, configure_parser
from leitai.training.transfer import source_card


def fitted_to(source: Path, settings: Settings) -> Settings:
    """The encoder and what it hears are those of the model that training starts from."""
    card = source_card(source)
    if card["task"] == "stutter_detection":
        frontend, model = card["frontend"], {"encoder": card["encoder"], "normalize": card["normalize"]}
    else:
        about = describe_source(source)
        frontend, model = asdict(about.frontend), {"encoder": about.config.encoder.model_dump(), "normalize": None}
    theirs, ours = (each.get("encoder", {}).get("name", "conformer") for each in (model, settings.get("model", {})))
    if theirs != ours:
        if "whisper" in (theirs, ours):
            cure = "Add --train-config whisper." if theirs == "whisper" else "Choose a --train-config without Whisper."
            raise UserError(f"--init-from {source} has a {theirs} encoder, and this system a {ours}. {cure}")
        settings = settings | {"description": f"{settings.get('description', 'A detector')}, on a {theirs} encoder"}
    print(f"Configuration: `model.encoder` and `frontend` are those of {source}.", file=sys.stderr)
    augment = settings.get("augment", {}) | ({} if model["normalize"] else {"around_mean": True})
    return settings | {"frontend": frontend, "model": settings.get("model", {}) | model, "augment": augment}


def main() -> None:
    options = configure_parser(__doc__).parse_args()
    if options.init_from:
        check_no_leak(source_card(Path(options.init_from)), read_summary(options.manifests), options.init_from)
    if not any(any(clip.labels) for clip in read_clips(options.manifests) if clip.split == "train"):
        print("Configuration: the training speech is fluent, so augment.stutter is on.", file=sys.stderr)
        options.set.insert(0, "augment.stutter.probability=0.5")
    print(configure(options, fitted_to))


if __name__ == "__main__":
    run_main(main)
