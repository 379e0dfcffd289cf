"""Stage 4: a restorer's model folder. One graph takes any number of frames, and hands its state on."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import torch

from leitai.runtime.card import write_card
from leitai.runtime.framing import BINS, HOP, SAMPLE_RATE, WINDOW
from leitai.runtime.restorer import CausalRestorer
from leitai.runtime.session import ONNX_FILE
from leitai.training.experiment import phases
from leitai.training.export import checked_difference, export_graph, multiply_adds

if TYPE_CHECKING:
    from leitai.tasks.restoration.task import RestorationTask

STATE = ("sums", "hidden", "cell")
CROPS_COMPARED = 2


@torch.no_grad()
def finalize(task: "RestorationTask", folder: Path, about: dict[str, Any]) -> None:
    network, frames = task.network.eval(), 8
    examples = (torch.rand(frames, 1, BINS, 2), *network.first_state(1))
    free, rows = {0: "frames", 1: "channels"}, {name: {1: f"{name}_rows"} for name in STATE}
    axes = {"spectra": free, **rows, "restored": free, **{f"next_{name}": rows[name] for name in STATE}}
    export_graph(network, examples, axes, folder / ONNX_FILE)
    listeners = sorted({phase.loss.listener for phase in phases(task.config)} - {"none"})
    card = {
        **about,
        "outside_data": [*about["outside_data"], *(f"the pretrained model Whisper {name}" for name in listeners)],
        "state": {name: list(each.shape) for name, each in zip(STATE, examples[1:], strict=True)},
        "parameters": sum(parameter.numel() for parameter in network.parameters()),
        "multiply_adds_a_second": round(multiply_adds(network, examples) / frames * SAMPLE_RATE / HOP),
        "delay_ms": 1000 * WINDOW / SAMPLE_RATE,
        "hop": HOP,
    }
    write_card(folder, card)

    crops = task.make_batch("dev", range(CROPS_COMPARED), None)["degraded"]
    crops = crops / crops.abs().amax(dim=1, keepdim=True).clamp(min=1e-5)
    stream = CausalRestorer(folder, threads=1).stream(len(crops))
    hops = np.split(crops.numpy(), range(HOP, crops.shape[1], HOP), axis=1)
    streamed = np.concatenate([stream(hop, hop is hops[-1]) for hop in hops], axis=1)[:, : crops.shape[1]]
    difference = checked_difference([(streamed, network.restore(crops))])
    print(f"ONNX, frame by frame, is within {difference:.1e} of torch on whole crops")
