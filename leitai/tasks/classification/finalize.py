"""Stage 4: a trained classifier's model folder."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import torch

from leitai.errors import UserError
from leitai.runtime.card import write_card
from leitai.runtime.classifier import log_softmax
from leitai.runtime.session import ONNX_FILE, open_session
from leitai.training.export import checked_difference, export_graph

if TYPE_CHECKING:
    from leitai.tasks.classification.task import ClassificationTask

ITEMS_COMPARED = 8
TEMPERATURES = np.geomspace(0.1, 30, 200)


def finalize(task: "ClassificationTask", folder: Path, about: dict[str, Any]) -> None:
    if not task.config.loss.class_weight:
        raise UserError("loss.class_weight is 0, so the classifier was not trained. Train phones under `pretrain`.")
    model, dev = task.model.eval(), task.examples["dev"]
    whole = task.hearing.whole(model)
    inputs = task.hearing.export_inputs([example.utt for example in dev[:: max(len(dev) // ITEMS_COMPARED, 1)]])
    export_onnx(whole, inputs[0].shape[1], folder / ONNX_FILE)
    session = open_session(folder / ONNX_FILE, torch.get_num_threads())
    with torch.no_grad():
        difference = checked_difference(
            (session.run(None, {"features": each[None]})[0], whole(torch.from_numpy(each[None]))) for each in inputs
        )
        logits = [model(torch.from_numpy(task.pipeline.plain(example.utt)[None]))[0].numpy() for example in dev]

    temperature = fit_temperature(np.stack(logits), np.array([example.label for example in dev]))
    card = {
        **about,
        "labels": task.labels,
        "units": task.units,
        "frontend": asdict(task.config.frontend),
        "normalize": task.config.model.normalize,
        **task.hearing.facts,
        "temperature": temperature,
        "parameters": sum(p.numel() for name, p in whole.named_parameters() if "phone_" not in name),
    }
    write_card(folder, card)
    print(f"ONNX is within {difference:.1e} of torch; the temperature fitted on dev is {temperature:.2f}")


def export_onnx(model: torch.nn.Module, num_bins: int, path: Path) -> None:
    """`features` (batch, frames, bins), normalised and unpadded -> `logits` (batch, labels)."""
    axes = {"features": {0: "batch", 1: "frames"}, "logits": {0: "batch"}}
    export_graph(model, (torch.zeros(1, 100, num_bins),), axes, path)


def fit_temperature(logits: np.ndarray, labels: np.ndarray) -> float:
    """The divisor that makes the posteriors likeliest (Guo et al., 2017). It changes no decision.

    One item's worth of doubt is spread over the classes, so a dev set without errors does not lead to certainty.
    """
    count, classes = logits.shape
    targets = (np.eye(classes)[labels] * count + 1 / classes) / (count + 1)
    return float(max(TEMPERATURES, key=lambda temperature: (targets * log_softmax(logits / temperature)).sum()))
