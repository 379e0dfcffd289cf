"""From a recipe's options to an experiment's settings."""

import hashlib
import sys
from argparse import Namespace
from collections.abc import Callable
from pathlib import Path

import torch

from leitai.arguments import Parser, switch
from leitai.config import Settings, merged, read_yaml, with_assignment, write_yaml
from leitai.data.summary import read_summary
from leitai.errors import UserError, nearest
from leitai.training.config import ExperimentConfig, FilterbankConfig
from leitai.training.experiment import check_same_config, parse_config, phases, recorded_run, write_config
from leitai.training.hardware import Hardware


def configure_parser(description: str | None) -> Parser:
    """The arguments that `configure` in utils/recipe.sh passes."""
    parser = Parser(description)
    parser.add_argument("--train-config", default="")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    parser.add_argument("--init-from", default="")
    parser.add_argument("--ngpu", type=int)
    parser.add_argument("--check-gpus", type=switch, default=False, help="whether training runs on this machine")
    for name in ("conf", "manifests", "exp"):
        parser.add_argument(name, type=Path)
    return parser


def configure(options: Namespace, fitted_to: Callable[[Path, Settings], Settings] | None = None) -> Path:
    """Write the experiment's config.yaml, and name its feature folder."""
    return feature_folder(write_settings(options, fitted_to), options.manifests.parent)


def write_settings(
    options: Namespace, fitted_to: Callable[[Path, Settings], Settings] | None = None, given: Settings | None = None
) -> ExperimentConfig:
    """`fitted_to` adapts the settings to `--init-from`, and `given` are those that the recipe's own options set."""
    checkpoints = [options.exp / "checkpoints", *sorted(options.exp.glob("fold*/checkpoints"))]
    recorded = next(filter(None, map(recorded_run, checkpoints)), None)
    source, settings = chosen_settings(options, recorded["config"] if recorded else None)
    parse_config(settings, source)
    if options.init_from and fitted_to and (options.train_config or not recorded):
        settings = fitted_to(Path(options.init_from), settings)
    settings = merged(settings, given or {})
    for assignment in options.set:
        settings = with_assignment(settings, assignment)
    if options.init_from:
        settings = {**settings, "train": {**settings.get("train", {}), "init_from": options.init_from}}
    config = parse_config(settings, "--set")
    for folder in checkpoints:
        check_same_config(folder, config)
    write_config(options.exp / "config.yaml", config)
    return config


def chosen_settings(options: Namespace, started_with: Settings | None) -> tuple[Path, Settings]:
    """The settings before `--set`, after the file that messages should name."""
    if options.check_gpus and not started_with:
        Hardware.choose(options.ngpu)
    if started_with and not options.train_config:
        # The choice must not change when the experiment moves to a machine without a GPU.
        print(f"Configuration: the one that {options.exp} was started with.", file=sys.stderr)
        return options.exp / "config.yaml", started_with
    named = options.train_config and find_config(options.train_config, options.conf)
    source = named or default_config(options.conf, options.manifests, options.ngpu, bool(options.init_from))
    return source, read_yaml(source)


def find_config(name: str, conf: Path) -> Path:
    """A path from here or from the recipe's folder, or the name of one of the recipe's files."""
    for path in (Path(name), conf.parent / name, conf / name, conf / f"{name}.yaml"):
        if path.is_file():
            return path
    systems = [path.stem for path in conf.glob("*.yaml") if path.stem != "defaults"]
    raise UserError(f"--train-config {name} does not exist, here or in {conf}. {nearest(Path(name).stem, systems)}")


def default_config(conf: Path, manifests: Path, ngpu: int | None, init_from: bool = False) -> Path:
    """The first rule in the recipe's defaults.yaml whose conditions all hold."""
    summary = read_summary(manifests)
    hours, gpu = summary["sets"]["train"]["hours"], torch.cuda.is_available() if ngpu is None else ngpu > 0
    facts = {"demo": summary["demo"], "gpu": gpu, "init_from": init_from}
    rule = next(
        rule
        for rule in read_yaml(conf / "defaults.yaml")["rules"]
        if hours <= rule.get("most_hours", hours) and all(rule.get(name, fact) == fact for name, fact in facts.items())
    )
    print(
        f"Configuration: chose conf/{rule['config']} for {hours:.1f} hours of training data "
        f"{'and a' if gpu else 'and no'} GPU. --train-config names another.",
        file=sys.stderr,
    )
    return conf / str(rule["config"])


def feature_folder(config: ExperimentConfig, data: Path, prefix: str = "") -> Path:
    """Named after its settings, which are written beside it, so that experiments share what they can."""
    assert isinstance(config, FilterbankConfig)
    waveforms = any(phase.augment.needs_waveforms or phase.hears_waveforms for phase in phases(config))
    settings = {**config.feature_settings, "waveforms": waveforms}
    digest = hashlib.sha256(repr(settings).encode()).hexdigest()[:8]
    kind = "whisper" if config.whisper else f"fbank{config.frontend.num_bins}"
    folder = data / f"{prefix}{kind}-{digest}"
    write_yaml(folder.with_suffix(".yaml"), settings)
    return folder
