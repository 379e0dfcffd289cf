"""Starting from weights that were trained before."""

from pathlib import Path

from leitai.errors import UserError, some_of
from leitai.runtime.card import model_folder, read_card
from leitai.training.checkpoints import Weights, load_weights
from leitai.training.task import Task

WEIGHTS_FILE = "model.safetensors"


def start_from_model(source: Path | None, task: Task) -> None:
    if source is None:
        return
    folder = model_folder(source)
    if not (folder / WEIGHTS_FILE).is_file():
        raise UserError(f"{folder} has no {WEIGHTS_FILE} to start from. Of a fusion, name one member.")
    copy_weights(load_weights(folder / WEIGHTS_FILE), task, task.foreign_weights(read_card(folder)))


def copy_weights(weights: Weights, task: Task, skipped: tuple[str, ...] = ()) -> None:
    """Load what fits by name and shape, and say what did not."""
    own = task.model.state_dict()
    fitting = {
        name: tensor
        for name, tensor in weights.items()
        if name in own and own[name].shape == tensor.shape and not name.startswith(skipped)
    }
    parameters = [name for name, _ in task.model.named_parameters()]
    if not fitting.keys() & parameters:
        raise UserError("none of the weights to start from fits this model. Use the same `model` section for both.")
    task.model.load_state_dict(fitting, strict=False)
    fresh = dict.fromkeys(name.rpartition(".")[0] for name in parameters if name not in fitting)
    print(f"{len(fitting)} of {len(own)} tensors are taken over" + (f"; new are {some_of(fresh)}" if fresh else ""))
