"""Stage 4: a detector's model folder, with its thresholds."""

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
    axes = {"features": {1: "frames"}, "logits": {}, "frame_logits": {1: "time"}}
    paths = {precision: graph_file(folder, "model", precision) for precision in ("fp32", "int8")}
    export_graph(model, (torch.zeros(1, 100, task.config.frontend.num_bins),), axes, paths["fp32"])
    train = task.clips["train"][:: len(task.clips["train"]) // CLIPS_CALIBRATED + 1]
    samples = [long_enough(task.pipeline.plain(clip.utt)) for clip in train]
    quantize(paths["fp32"], paths["int8"], model.encoder.subsampling, samples)
    sessions = {precision: open_session(path, torch.get_num_threads()) for precision, path in paths.items()}
    with torch.no_grad():
        difference = checked_difference(
            pair
            for each in samples[:CLIPS_COMPARED]
            for pair in zip(
                sessions["fp32"].run(None, {"features": each[None]}), model(torch.from_numpy(each[None])), strict=True
            )
        )

    found: dict[str, list[np.ndarray]] = {precision: [] for precision in sessions}
    for features in (long_enough(task.pipeline.plain(clip.utt))[None] for clip in dev):
        for precision, session in sessions.items():
            found[precision].append(expit(session.run(["logits"], {"features": features})[0][0].astype(np.float64)))
    precision = "int8" if np.abs(np.subtract(found["int8"], found["fp32"])).mean() <= INT8_ALLOWANCE else "fp32"
    truth = np.array([clip.labels for clip in dev], bool)
    thresholds = best_thresholds(truth, np.stack(found[precision]))
    for kind in np.compress(~truth.any(axis=0), KINDS):
        print(f"warning: dev has no {NAMES[kind]}, so its threshold stays {DEFAULT_THRESHOLD}")
    card = {
        **about,
        "frontend": asdict(task.config.frontend),
        "normalize": task.config.model.normalize,
        "encoder": task.config.model.encoder.model_dump(mode="json"),
        "precision": precision,
        "thresholds": dict(zip(KINDS, thresholds.tolist(), strict=True)),
        "window_seconds": float(np.clip(np.median(task.seconds("dev")), *WINDOW_SECONDS)),
        "longest_seconds": task.config.augment.longest_seconds,
        "parameters": sum(parameter.numel() for parameter in model.parameters()),
    }
    write_card(folder, card)
    tuned = ", ".join(f"{kind} {value:.2f}" for kind, value in card["thresholds"].items())
    print(f"ONNX is within {difference:.1e} of torch; in {precision}, the thresholds tuned on dev are {tuned}")
