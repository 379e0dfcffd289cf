"""Exporting a network to ONNX, and checking the export against torch."""

import warnings
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils.flop_counter import FlopCounterMode

from leitai.errors import UserError

ONNX_OPSET = 17
EXPORT_TOLERANCE = 2e-3


def export_graph(model: nn.Module, examples: tuple[Tensor, ...], axes: dict[str, dict[int, str]], path: Path) -> None:
    """`axes` names the inputs and then the outputs, each with its axes of any size."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # tracing warns of what the comparison with torch then checks
        torch.onnx.export(
            model,
            examples,
            str(path),
            input_names=list(axes)[: len(examples)],
            output_names=list(axes)[len(examples) :],
            dynamic_axes=axes,
            opset_version=ONNX_OPSET,
            dynamo=False,
        )


def checked_difference(pairs: Iterable[tuple[np.ndarray, Tensor]]) -> float:
    """The largest relative difference between an export's output and torch's."""
    shares = [np.abs(found - own.numpy()).max() / max(float(own.abs().max()), 1) for found, own in pairs]
    if not (difference := float(np.max(shares))) <= EXPORT_TOLERANCE:
        raise UserError(
            f"the ONNX export differs from torch by {difference:.2g}. A layer of the model does not export."
        )
    return difference


def multiply_adds(model: nn.Module, examples: tuple[Tensor, ...]) -> int:
    """Of one call's matrix products and convolutions. Fused kernels are switched off, since they hide theirs."""
    with (
        torch.backends.mkldnn.flags(enabled=False, allow_tf32=None),
        sdpa_kernel(SDPBackend.MATH),
        FlopCounterMode(display=False) as counter,
    ):
        model(*examples)
    return int(counter.get_total_flops()) // 2
