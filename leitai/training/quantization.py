"""From an fp32 graph to an int8 one.

Every product with a weight matrix is quantised as it runs. The wide subsampling convolution, a quarter of all the
work, is fast only with ranges fixed beforehand, so those are measured on real speech.
"""

import logging
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper
from onnxruntime.quantization import QuantType, quantize_dynamic

from leitai.models.subsampling import Normalizing, Subsampling

# Weights keep to 7 bits: with 8, the products overflow on x86 processors that lack VNNI.
LARGEST_WEIGHT = 63
HEADROOM = 1.1


def quantize(source: Path, target: Path, subsampling: Normalizing, samples: Sequence[np.ndarray]) -> None:
    model = onnx.load(source)
    convolutions = [node for node in model.graph.node if node.op_type == "Conv"]
    if convolutions and isinstance(subsampling, Subsampling):
        _quantize_convolution(model.graph, convolutions[1], *_ranges(subsampling, samples))
    logging.disable(logging.WARNING)  # it advises a preparation that onnxruntime does when it loads the graph
    try:
        quantize_dynamic(model, target, ["MatMul"], per_channel=True, reduce_range=True, weight_type=QuantType.QInt8)
    finally:
        logging.disable(logging.NOTSET)


@torch.no_grad()
def _ranges(subsampling: Subsampling, samples: Sequence[np.ndarray]) -> tuple[float, float]:
    """The largest values into and out of the second convolution."""
    into, out_of = 1e-3, 1e-3
    for features in map(torch.from_numpy, samples):
        maps = subsampling.first(subsampling.normalized(features)[None, None]).relu()
        into, out_of = max(into, float(maps.max())), max(out_of, float(subsampling.second(maps).max()))
    return HEADROOM * into, HEADROOM * out_of


def _quantize_convolution(graph: onnx.GraphProto, node: onnx.NodeProto, into: float, out_of: float) -> None:
    """Unsigned values that start at zero make the ReLU on either side of it needless."""
    stored = {tensor.name: tensor for tensor in graph.initializer}
    weight, bias = (numpy_helper.to_array(stored[name]) for name in node.input[1:])
    before = next(each for each in graph.node if node.input[0] in each.output)
    after = next(each for each in graph.node if node.output[0] in each.input)
    scales = np.maximum(np.abs(weight).max(axis=(1, 2, 3)), 1e-8) / LARGEST_WEIGHT
    constants = {
        "in_scale": np.float32(into / 255),
        "zero": np.uint8(0),
        "weight": np.rint(weight / scales[:, None, None, None]).astype(np.int8),
        "weight_scale": scales.astype(np.float32),
        "weight_zero": np.zeros(len(weight), np.int8),
        "out_scale": np.float32(out_of / 255),
        "bias": np.rint(bias / (scales * into / 255)).clip(-(2**30), 2**30).astype(np.int32),
    }
    graph.initializer.extend(numpy_helper.from_array(np.asarray(value), name) for name, value in constants.items())
    graph.initializer.remove(stored[node.input[1]])
    inputs = ["in", "in_scale", "zero", "weight", "weight_scale", "weight_zero", "out_scale", "zero", "bias"]
    quantized = helper.make_node("QLinearConv", inputs, ["out"])
    quantized.attribute.extend(node.attribute)
    before.CopyFrom(helper.make_node("QuantizeLinear", [before.input[0], "in_scale", "zero"], ["in"]))
    node.CopyFrom(quantized)
    after.CopyFrom(helper.make_node("DequantizeLinear", ["out", "out_scale", "zero"], [after.output[0]]))
