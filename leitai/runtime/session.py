"""Opening an ONNX graph on the CPU."""

from pathlib import Path

import onnxruntime

from ..errors import UserError

ONNX_FILE = "model.onnx"


def open_session(path: Path, threads: int, cure: str = "Copy the model folder again.") -> onnxruntime.InferenceSession:
    graph = path.read_bytes()
    try:
        return session_of(graph, threads)
    except Exception as error:  # onnxruntime's errors share no other base class
        raise UserError(f"{path} cannot be loaded ({error}). {cure}") from None


def session_of(graph: bytes, threads: int) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    # That fused operator takes several times as long as the two that it replaces.
    options.add_session_config_entry("optimization.disable_specified_optimizers", "SkipLayerNormFusion")
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
