"""Resolve a diarization system into a configuration for each part, and print its two networks' feature folders."""

from pathlib import Path

from leitai.config import Settings, merged, read_yaml, with_assignment, write_yaml
from leitai.dialogues.references import chosen_version
from leitai.diarization.recording import DETECTOR_FOLDER, EMBEDDING_FOLDER
from leitai.diarization.settings import SpeakerCount
from leitai.diarization.stages.config import SystemConfig, checked
from leitai.errors import UserError, run_main
from leitai.runtime.card import model_folder, read_card
from leitai.training.choosing import chosen_settings, configure_parser, feature_folder
from leitai.training.experiment import check_same_config, parse_config, recorded_run, write_config

STARTED_FILE = ".started.yaml"


def starting_from(model: Path) -> Settings:
    if read_card(model)["task"] != "diarization" or not (model / DETECTOR_FOLDER).is_dir():
        raise UserError(f"--init-from {model} is no single diarization model. For one network, set train.init_from.")
    voices, speech = ({"train": {"init_from": str(model / part)}} for part in (EMBEDDING_FOLDER, DETECTOR_FOLDER))
    imported = read_card(model / EMBEDDING_FOLDER).get("imported")
    return {"detector": speech} if imported else {**voices, "detector": speech}


def main() -> None:
    parser = configure_parser(__doc__)
    parser.add_argument("--noise")
    parser.add_argument("--rir")
    parser.add_argument("--speakers", default="free")
    parser.add_argument("--reference", default="")
    parser.add_argument("--dialogues", type=Path, required=True)
    options = parser.parse_args()
    # Stage 4 reads these two. A mistake in them should not wait for the end of the training.
    SpeakerCount.parse(options.speakers)
    chosen_version(options.dialogues, options.reference)

    exp, started = options.exp, options.exp / STARTED_FILE
    trained = any(recorded_run(exp / part / "checkpoints") for part in (EMBEDDING_FOLDER, DETECTOR_FOLDER))
    source, settings = chosen_settings(options, read_yaml(started) if trained and started.exists() else None)
    checked(SystemConfig, settings, source)
    for assignment in options.set:
        settings = with_assignment(settings, assignment)
    sounds = {kind: {"corpus": path} for kind, path in (("noise", options.noise), ("reverb", options.rir)) if path}
    settings = merged(settings, {"augment": sounds, "detector": {"augment": sounds}})
    if options.init_from:
        settings = merged(settings, starting_from(model_folder(Path(options.init_from))))
    system = checked(SystemConfig, settings, "--set")

    networks = {EMBEDDING_FOLDER: parse_config(system.speaker_network(), source), DETECTOR_FOLDER: system.detector}
    for part, config in networks.items():
        check_same_config(exp / part / "checkpoints", config)
    if not trained:
        write_yaml(started, settings)
    write_config(exp / "config.yaml", system)
    backend = system.backend.model_copy(update={"augment": system.backend.augment or system.augment})
    write_config(exp / "backend" / "config.yaml", backend)
    write_config(exp / "diarizer.yaml", system.diarizer)
    for (part, config), items in zip(networks.items(), (options.manifests, options.dialogues), strict=True):
        write_config(exp / part / "config.yaml", config)
        print(feature_folder(config, items.parent.parent, f"{part}_"))


if __name__ == "__main__":
    run_main(main)
