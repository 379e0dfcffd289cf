"""A user's WeSpeaker or 3D-Speaker ONNX model in place of our speaker network."""

import math
import shutil
from dataclasses import asdict
from pathlib import Path

import numpy as np
import onnx

from leitai.diarization.embedders import OWN_MODEL_KEY, SHORTEST_FOREIGN_FRAMES
from leitai.errors import UserError
from leitai.runtime.card import write_card
from leitai.runtime.frontend import Frontend
from leitai.runtime.session import ONNX_FILE, open_session

USUAL_BINS, USUAL_RATE = 80, 16000


def import_embedding(path: Path, folder: Path) -> None:
    """Both toolkits feed Kaldi filterbanks less their mean. WeSpeaker, whose input is `feats`, uses Hamming windows."""
    if not path.is_file():
        raise UserError(f"--embedding-model {path} is not a file. Name an .onnx file.")
    session = open_session(path, threads=1, cure="Export the model as one ONNX file.")
    inputs, metadata = session.get_inputs(), session.get_modelmeta().custom_metadata_map
    if OWN_MODEL_KEY in metadata:
        raise UserError(
            f"{path} is leitai's own. Start from its model folder with --init-from, or use it with --model."
        )
    if len(inputs) != 1 or len(inputs[0].shape) != 3 or isinstance(inputs[0].shape[1], int):
        found = ", ".join(f"{each.name} {each.shape}" for each in inputs)
        raise UserError(f"{path} takes {found}. A speaker model takes filterbanks alone: (batch, any frames, bins).")

    wespeaker = metadata.get("framework", "wespeaker" if inputs[0].name == "feats" else "") == "wespeaker"
    frontend = Frontend(
        sample_rate=int(metadata.get("sample_rate", USUAL_RATE)),
        num_bins=inputs[0].shape[2] if isinstance(inputs[0].shape[2], int) else USUAL_BINS,
        window="hamming" if wespeaker else "povey",
    )
    trial = np.random.default_rng(0).standard_normal((1, SHORTEST_FOREIGN_FRAMES, frontend.num_bins), np.float32)
    try:
        short, long = (session.run(None, {inputs[0].name: x})[-1] for x in (trial, np.tile(trial, (1, 6, 1))))
    except Exception as error:  # onnxruntime's errors share no other base class
        raise UserError(f"{path} does not run on filterbanks of {frontend.num_bins} bins ({error})") from None
    if short.shape != long.shape or not np.isfinite(short).all():
        raise UserError(f"{path} does not give one embedding for a window. Name a speaker embedding model.")

    folder.mkdir(parents=True)
    shutil.copyfile(path, folder / ONNX_FILE)
    card = {
        "task": "speaker",
        "description": f"The speaker model {path.name}",
        "imported": True,
        "frontend": asdict(frontend),
        "normalize": "mean",
        "stride": 8,  # every window is a run of its own, so steps of 40 ms would cost twice as much
        "size": short.size,
        "parameters": sum(math.prod(weights.dims) for weights in onnx.load(path).graph.initializer),
        "outside_data": [f"the pretrained model {path.name}"],
        "training_seconds": 0.0,
    }
    write_card(folder, card)
    print(f"{path.name}: {frontend.num_bins} bins, {frontend.window} window, embeddings of {short.size}")
