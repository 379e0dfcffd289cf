"""Resolve an experiment's configuration into EXP/config.yaml, and print the feature folder that it needs."""

from leitai.config import with_assignment
from leitai.errors import run_main
from leitai.training.choosing import chosen_settings, configure_parser, feature_folder
from leitai.training.experiment import check_same_config, parse_config, recorded_run, write_config


def main() -> None:
    options = configure_parser(__doc__).parse_args()
    checkpoints = [options.exp / "checkpoints", *sorted(options.exp.glob("fold*/checkpoints"))]
    recorded = next(filter(None, map(recorded_run, checkpoints)), None)
    source, settings = chosen_settings(options, recorded["config"] if recorded else None)
    parse_config(settings, source)
    for assignment in options.set:
        settings = with_assignment(settings, assignment)
    if options.init_from:
        settings = {**settings, "train": {**settings.get("train", {}), "init_from": options.init_from}}
    config = parse_config(settings, "--set")
    for folder in checkpoints:
        check_same_config(folder, config)
    write_config(options.exp / "config.yaml", config)
    print(feature_folder(config, options.manifests.parent))


if __name__ == "__main__":
    run_main(main)
