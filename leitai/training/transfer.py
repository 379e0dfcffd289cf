"""Starting from weights that were trained before."""

from pathlib import Path
from typing import Any

from leitai.errors import UserError, some_of
from leitai.runtime.card import is_wenet_folder, model_folder, read_card
from leitai.training.checkpoints import Weights, load_weights
from leitai.training.task import Task

WEIGHTS_FILE = "model.safetensors"


def source_card(source: Path) -> dict[str, Any]:
    """What is known of a model's training. Of WeNet's, nothing is."""
    folder = model_folder(source)
    unknown = {"task": "recognition", "outside_data": [], "data": {"sets": {}}}
    return unknown if is_wenet_folder(folder) else read_card(folder)


def stored_weights(source: Path, without: tuple[str, ...] = ()) -> Weights:
    """A model folder's weights, apart from those whose names start so."""
    folder = model_folder(source)
    if not (folder / WEIGHTS_FILE).is_file():
        raise UserError(f"{folder} has no {WEIGHTS_FILE} to start from. Of a fusion, name one member.")
    return {name: each for name, each in load_weights(folder / WEIGHTS_FILE).items() if not name.startswith(without)}


def start_from_model(source: Path | None, task: Task) -> None:
    if source is not None:
        copy_weights(task.starting_weights(source), task)


def copy_weights(weights: Weights, task: Task) -> None:
    """Load what fits by name and shape, and say what did not."""
    own = task.model.state_dict()
    fitting = {name: tensor for name, tensor in weights.items() if name in own and own[name].shape == tensor.shape}
    parameters = [name for name, _ in task.model.named_parameters()]
    if not fitting.keys() & parameters:
        raise UserError("none of the weights to start from fits this model. Use the same `model` section for both.")
    task.model.load_state_dict(fitting, strict=False)
    fresh = dict.fromkeys(name.rpartition(".")[0] for name in parameters if name not in fitting)
    print(f"{len(fitting)} of {len(own)} tensors are taken over" + (f"; new are {some_of(fresh)}" if fresh else ""))
