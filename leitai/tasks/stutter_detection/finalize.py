"""Stage 4: a detector's model folder, with its thresholds."""

from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from scipy.special import expit

from leitai.metrics.events import DEFAULT_THRESHOLD, best_thresholds
from leitai.recognition.network import graph_file
from leitai.runtime.card import write_card
from leitai.runtime.session import open_session
from leitai.stutter.detector import long_enough
from leitai.stutter.events import KINDS, NAMES
from leitai.training.export import checked_difference, export_graph
from leitai.training.quantization import quantize

if TYPE_CHECKING:
    from leitai.tasks.stutter_detection.task import DetectionTask

CLIPS_CALIBRATED, CLIPS_COMPARED = 64, 8
# int8 is used unless it moves the probabilities on dev by more than this, on average.
INT8_ALLOWANCE = 0.005
WINDOW_SECONDS = (2.0, 8.0)


def finalize(task: "DetectionTask", folder: Path, about: dict[str, Any]) -> None:
    model, dev = task.model.eval(), task.clips["dev"]
    whole, train = task.hearing.whole(model), task.clips["train"]
    utts = [clip.utt for clip in train[:: len(train) // CLIPS_CALIBRATED + 1]]
    samples = list(map(long_enough, task.hearing.export_inputs(utts)))
    paths = {precision: graph_file(folder, "model", precision) for precision in ("fp32", "int8")}
    axes = {"features": {1: "frames"}, "logits": {}, "frame_logits": {1: "time"}}
    export_graph(whole, (torch.zeros(1, 100, samples[0].shape[1]),), axes, paths["fp32"])
    session = open_session(paths["fp32"], torch.get_num_threads())
    with torch.no_grad():
        difference = checked_difference(
            pair
            for each in samples[:CLIPS_COMPARED]
            for pair in zip(
                session.run(None, {"features": each[None]}), whole(torch.from_numpy(each[None])), strict=True
            )
        )

    if model.first_layer:
        quantize(paths["fp32"], paths["int8"], model.first_layer, samples)
        found = {precision: _on_dev(task, _graph(path)) for precision, path in paths.items()}
        precision = "int8" if np.abs(found["int8"] - found["fp32"]).mean() <= INT8_ALLOWANCE else "fp32"
    else:  # Whisper's frames of dev are stored already
        with torch.no_grad():
            found, precision = {"fp32": _on_dev(task, lambda x: model(torch.from_numpy(x))[0].numpy())}, "fp32"
    truth = np.array([clip.labels for clip in dev], bool)
    thresholds = best_thresholds(truth, found[precision])
    for kind in np.compress(~truth.any(axis=0), KINDS):
        print(f"warning: dev has no {NAMES[kind]}, so its threshold stays {DEFAULT_THRESHOLD}")
    card = {
        **about,
        "frontend": asdict(task.config.frontend),
        "normalize": task.config.model.normalize,
        "encoder": task.config.model.encoder.model_dump(mode="json"),
        **task.hearing.facts,
        "precision": precision,
        "thresholds": dict(zip(KINDS, thresholds.tolist(), strict=True)),
        "window_seconds": float(np.clip(np.median(list(task.seconds("dev"))), *WINDOW_SECONDS)),
        "longest_seconds": task.config.augment.longest_seconds,
        "parameters": sum(parameter.numel() for parameter in whole.parameters()),
    }
    write_card(folder, card)
    tuned = ", ".join(f"{kind} {value:.2f}" for kind, value in card["thresholds"].items())
    print(f"ONNX is within {difference:.1e} of torch; in {precision}, the thresholds tuned on dev are {tuned}")


def _graph(path: Path) -> Callable[[np.ndarray], np.ndarray]:
    session = open_session(path, torch.get_num_threads())
    return lambda features: session.run(["logits"], {"features": features})[0]


def _on_dev(task: "DetectionTask", logits_of: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
    """Probabilities, (clips, kinds)."""
    logits = [logits_of(long_enough(task.pipeline.plain(clip.utt))[None])[0] for clip in task.clips["dev"]]
    return np.asarray(expit(np.array(logits, np.float64)))
