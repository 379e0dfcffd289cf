"""Stage 4: a separator's model folder."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import torch
from torch import Tensor

from leitai.models.band_separator import BandSeparator
from leitai.runtime.card import write_card
from leitai.runtime.session import ONNX_FILE, open_session
from leitai.runtime.spectra import SAMPLE_RATE
from leitai.tasks.separation.spectra import spectra_of
from leitai.training.export import checked_difference, export_graph, multiply_adds

if TYPE_CHECKING:
    from leitai.tasks.separation.task import SeparationTask


@torch.no_grad()
def finalize(task: "SeparationTask", folder: Path, about: dict[str, Any]) -> None:
    network = task.model.eval()
    if isinstance(network, BandSeparator):
        # Without mixtures from two microphones, the part that finds directions has learnt nothing.
        method = {
            "method": "masks",
            "window": network.window,
            "microphones": 1 + bool(task.config.mixtures.paired_share),
        }
        axes = {"spectra": {3: "frames"}, "masks": {2: "frames"}, "paired_masks": {2: "frames"}}
    else:
        method, axes = {"method": "waveform", "microphones": 1}, {"samples": {1: "time"}, "sources": {2: "time"}}

    def heard(mixtures: Tensor) -> Tensor:
        return spectra_of(mixtures, network.window) if isinstance(network, BandSeparator) else mixtures[:, 0]

    mixture = task.make_batch("dev", [0], None)["mixtures"]
    second = (heard(mixture[..., :SAMPLE_RATE]),)
    export_graph(network, second, axes, folder / ONNX_FILE)
    parameters = sum(parameter.numel() for parameter in network.parameters())
    write_card(
        folder, {**about, **method, "parameters": parameters, "multiply_adds_a_second": multiply_adds(network, second)}
    )

    exported = open_session(folder / ONNX_FILE, threads=1).run(None, {next(iter(axes)): heard(mixture).numpy()})
    own = network(heard(mixture))
    difference = checked_difference(zip(exported, own if isinstance(own, tuple) else [own], strict=True))
    print(f"ONNX is within {difference:.1e} of torch, and takes {(folder / ONNX_FILE).stat().st_size / 1e6:.2f} MB")
