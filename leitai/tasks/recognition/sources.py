"""A recogniser to start from: a model folder of ours, or of WeNet's."""

from pathlib import Path

from leitai.config import validated
from leitai.errors import UserError
from leitai.models.u2pp import U2pp, U2ppConfig
from leitai.recognition import wenet
from leitai.recognition.units import Units
from leitai.recognition.wenet import Description
from leitai.runtime.card import is_wenet_folder, model_folder, read_card
from leitai.runtime.frontend import Frontend
from leitai.training.checkpoints import Weights, load_weights
from leitai.training.transfer import WEIGHTS_FILE


def describe_source(source: Path) -> Description:
    folder = model_folder(source)
    if is_wenet_folder(folder):
        return wenet.describe(folder)
    card = read_card(folder)
    if card["task"] != "recognition":
        raise UserError(f"{folder} is a model for {card['task']}, not a recogniser")
    config = validated(U2ppConfig, card["model"], folder)
    return Description(config, Frontend(**card["frontend"]), Units.read(folder), card["streams"])


def load_source(source: Path) -> tuple[U2pp, Description]:
    folder = model_folder(source)
    if is_wenet_folder(folder):
        return wenet.load(folder)
    about = describe_source(folder)
    model = U2pp(about.config, about.frontend.num_bins, len(about.units))
    model.load_state_dict(load_weights(folder / WEIGHTS_FILE))
    return model.eval(), about


def weights_for(model: U2pp, source: Path) -> Weights:
    """The source's weights, with rows for the model's new units, which start as the least likely of all."""
    weights = load_source(source)[0].state_dict()
    for name, table in model.tables().items():
        if (rows := weights.get(f"{name}.weight")) is None or rows.shape[1] != table.weight.shape[1]:
            continue
        grown = table.weight.detach().cpu() + rows.mean(dim=0)
        grown[: len(rows)] = rows
        weights[f"{name}.weight"] = grown
        if (bias := weights.get(f"{name}.bias")) is not None:
            weights[f"{name}.bias"] = bias.min().repeat(len(grown)).slice_scatter(bias, end=len(bias))
    return weights
