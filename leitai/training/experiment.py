"""An experiment: its configuration, the guard on its checkpoints, and its phases of training."""

import platform
from contextlib import suppress
from functools import partial
from importlib import metadata
from pathlib import Path
from typing import Any, TypeVar

import torch

from leitai import __version__
from leitai.augment.sounds import corpus_name
from leitai.config import Section, Settings, differences, merged, read_yaml, validated, write_yaml
from leitai.data.summary import read_summary, same_data
from leitai.errors import UserError, check_format, some_of
from leitai.files import read_json, write_json
from leitai.tasks import task_module
from leitai.training.checkpoints import CHECKPOINT_FORMAT_VERSION, Checkpoints, save_weights
from leitai.training.config import CONFIG_FORMAT_VERSION, ExperimentConfig
from leitai.training.hardware import Hardware
from leitai.training.ranks import Ranks
from leitai.training.task import Task
from leitai.training.transfer import WEIGHTS_FILE, copy_weights, source_card, start_from_model

RUN_FILE = "run.json"
DATA_FACTS = ("layout", "split", "trained_splits", "digest", "demo", "sets")
PACKAGES = ("torch", "numpy", "lhotse", "onnx", "onnxruntime", "av", "soxr")
Config = TypeVar("Config", bound=ExperimentConfig)


def parse_config(settings: Settings, source: object) -> ExperimentConfig:
    settings = dict(settings)
    check_format(settings.pop("format_version", CONFIG_FORMAT_VERSION), CONFIG_FORMAT_VERSION, source)
    if "task" not in settings:
        raise UserError(
            f"{source} names no task. Start it with 'base:' and the path of one of the recipe's YAML files."
        )
    config: ExperimentConfig = validated(task_module(settings["task"]).Config, settings, source)
    if len({repr(getattr(phase, "feature_settings", None)) for phase in phases(config)}) > 1:
        raise UserError(
            f"{source}: pretrain cannot change the frontend or Whisper's layers, since both phases share features"
        )
    return config


def first_phase(config: Config) -> Config:
    settings = merged(config.model_dump(mode="json"), {**(config.pretrain or {}), "pretrain": None})
    return validated(type(config), settings, "pretrain")


def phases(config: Config) -> list[Config]:
    return [config] if config.pretrain is None else [first_phase(config), config]


def write_config(path: Path, config: Section) -> None:
    """A file that means the same stays, so that keys which a later release adds make no step stale."""
    settings = config.model_dump(mode="json")
    with suppress(UserError):
        stored = read_yaml(path)
        if (
            stored.pop("format_version", None)
            and validated(type(config), stored, path).model_dump(mode="json") == settings
        ):
            return
    write_yaml(path, {"format_version": CONFIG_FORMAT_VERSION, **settings})


def recorded_run(checkpoints: Path) -> dict[str, Any] | None:
    """What made the folder's checkpoints, if it has any."""
    has_checkpoints = any(checkpoints.rglob("step-*.pt")) or any(checkpoints.rglob("epoch-*.safetensors"))
    return read_json(checkpoints / RUN_FILE, CHECKPOINT_FORMAT_VERSION) if has_checkpoints else None


def check_same_config(checkpoints: Path, config: ExperimentConfig) -> None:
    if run := recorded_run(checkpoints):
        old = parse_config(run["config"], checkpoints / RUN_FILE)
        before, after = (each.model_dump(mode="json", exclude=set(config.AFTER_TRAINING)) for each in (old, config))
        if changes := list(differences(before, after)):
            raise UserError(
                f"{checkpoints} holds checkpoints of another configuration: {some_of(changes, 3)}. Choose a new --tag."
            )


def train(config_file: Path, manifests: Path, features: Path, folder: Path, ngpu: int | None) -> None:
    from leitai.training.trainer import Trainer  # TensorBoard is slow to import, and only training needs it

    config = parse_config(read_yaml(config_file), config_file)
    check_same_config(folder, config)
    tasks = [build_task(phase, manifests, features) for phase in phases(config)]
    digests = [task.data_digest() for task in tasks]
    run = recorded_run(folder)
    if run and run["data_digests"] != digests:
        raise UserError(f"{folder} holds checkpoints trained on other data than {manifests}. Choose a new --tag.")
    if Checkpoints(folder).outcome():
        print("this training has finished already; to train afresh, choose a new --tag")
        return

    hardware = Hardware.choose(ngpu)
    if run is None and Ranks(hardware.device).leads:
        run = {
            "config": config.model_dump(mode="json"),
            "data_digests": digests,
            "outside_data": _outside_data(config, manifests),
            "inherited_splits": _inherited_splits(config),
            "versions": {"leitai": __version__, "python": platform.python_version()}
            | {name: metadata.version(name) for name in PACKAGES},
        }
        write_json(folder / RUN_FILE, run, CHECKPOINT_FORMAT_VERSION)

    events = folder.parent / "tensorboard"
    initialize = partial(start_from_model, phases(config)[0].train.init_from, tasks[0])
    if config.pretrain is not None:
        first = Checkpoints(folder / "pretrain")
        if not first.outcome():
            print("phase 1 of 2")
            Trainer(tasks[0], first_phase(config), hardware, first.folder, events / "pretrain").run(initialize)
        print("phase 2 of 2")
        initialize = partial(copy_weights, first.averaged(), tasks[1])
    Trainer(tasks[-1], config, hardware, folder, events).run(initialize)


def finalize(manifests: Path, features: Path, checkpoints: Path, folder: Path) -> None:
    """Write the model folder. The task adds its export, what it tunes on dev, and the card."""
    weights = Checkpoints(checkpoints).averaged()
    run = read_json(checkpoints / RUN_FILE, CHECKPOINT_FORMAT_VERSION)
    config = parse_config(run["config"], checkpoints / RUN_FILE)
    task = build_task(config, manifests, features)
    task.model.load_state_dict(weights)
    save_weights(folder / WEIGHTS_FILE, weights)
    write_config(folder / "config.yaml", config)
    outcomes = [found for path in (checkpoints, checkpoints / "pretrain") if (found := Checkpoints(path).outcome())]
    summary = read_summary(manifests)
    if inherited := run.get("inherited_splits"):
        summary["trained_splits"] = summary.get("trained_splits", []) + inherited
    about = {
        "task": config.task,
        "description": config.description or "An unnamed system",
        "data": {"name": Path(summary["corpus"]).name, **{k: summary[k] for k in DATA_FACTS if k in summary}},
        "outside_data": run["outside_data"],
        "averaged_epochs": outcomes[0]["averaged_epochs"],
        "training_seconds": sum(outcome["seconds"] for outcome in outcomes),
        "trained_on": outcomes[0]["hardware"],
        "versions": run["versions"],
    }
    task_module(config.task).finalize(task, folder, about)


def build_task(config: ExperimentConfig, manifests: Path, features: Path) -> Task:
    torch.manual_seed(config.train.seed)
    task: Task = task_module(config.task).build(config, manifests, features)
    return task


def _inherited_splits(config: ExperimentConfig) -> list[list[str]]:
    source = phases(config)[0].train.init_from
    return list(source_card(source)["data"].get("trained_splits", [])) if source else []


def _outside_data(config: ExperimentConfig, manifests: Path) -> list[str]:
    outside = {corpus_name(str(corpus)) for phase in phases(config) for corpus in phase.outside_corpora}
    outside.update(f"the pretrained model {name}" for phase in phases(config) for name in phase.pretrained_models)
    outside.update(read_summary(manifests).get("outside_data", []))
    if source := phases(config)[0].train.init_from:
        card = source_card(source)
        outside.update(card["outside_data"])
        if not same_data(card["data"]["sets"], manifests):
            outside.add(f"the pretrained model {source}")
    return sorted(outside)
