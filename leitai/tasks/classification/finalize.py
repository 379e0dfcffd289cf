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

ITEMS_COMPARED = 16
TEMPERATURES = np.geomspace(0.1, 30, 200)


def finalize(task: "ClassificationTask", folder: Path, about: dict[str, Any]) -> None:
    if not task.config.loss.class_weight:
        raise UserError("loss.class_weight is 0, so the classifier was not trained. Train phones under `pretrain`.")
    model, dev = task.model.eval(), task.examples["dev"]
    export_onnx(model, task.config.frontend.num_bins, folder / ONNX_FILE)
    session = open_session(folder / ONNX_FILE, torch.get_num_threads())

    logits, compared = [], []
    for index, example in enumerate(dev):
        features = task.pipeline.plain(example.utt)[None]
        logits.append(session.run(["logits"], {"features": features})[0][0])
        if index % max(len(dev) // ITEMS_COMPARED, 1) == 0:
            with torch.no_grad():
                compared.append((logits[-1], model(torch.from_numpy(features))[0]))
    difference = checked_difference(compared)

    temperature = fit_temperature(np.stack(logits), np.array([example.label for example in dev]))
    card = {
        **about,
        "labels": task.labels,
        "units": task.units,
        "frontend": asdict(task.config.frontend),
        "normalize": task.config.model.normalize,
        "temperature": temperature,
        "parameters": sum(p.numel() for name, p in model.named_parameters() if not name.startswith("phone_")),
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
