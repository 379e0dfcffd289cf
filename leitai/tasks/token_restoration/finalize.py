"""Stage 4: the baseline's model folder. It holds the codec's decoder, so it needs no download to run."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import torch

from leitai.runtime.card import write_card
from leitai.runtime.framing import HOP, SAMPLE_RATE
from leitai.runtime.session import open_session
from leitai.runtime.token_restorer import OVERLAP
from leitai.training.export import checked_difference, export_graph, multiply_adds

if TYPE_CHECKING:
    from leitai.tasks.token_restoration.task import TokenRestorationTask


@torch.no_grad()
def finalize(task: "TokenRestorationTask", folder: Path, about: dict[str, Any]) -> None:
    model, codec, config, batch = task.model.eval(), task.codec, task.config, task.make_batch("dev", [0], None)
    features, tokens = batch["features"], codec.tokens(batch["target"])
    graphs = {
        "encoder": (model.encoder, {"features": features}, 1),
        "tokens": (model.tokens, {"tokens": tokens, "encoded": model.encoder(features)}, config.rounds),
        "codec": (codec, {"tokens": tokens}, 1),
    }
    work, differences = 0, []
    for name, (network, inputs, calls) in graphs.items():
        path, examples = folder / f"{name}.onnx", tuple(inputs.values())
        export_graph(network, examples, {each: {} for each in (*inputs, "output")}, path)
        found = open_session(path, torch.get_num_threads()).run(None, {k: v.numpy() for k, v in inputs.items()})[0]
        differences.append(checked_difference([(found, network(*examples))]))
        work += calls * multiply_adds(network, examples)
    hop, pretrained = (
        task.frames * HOP - OVERLAP,
        [config.codec, *([config.semantic.teacher] if config.semantic else [])],
    )
    card = {
        **about,
        "outside_data": [*about["outside_data"], *(f"the pretrained model {name}" for name in pretrained)],
        "generator": {
            "frames": task.frames,
            "codebooks": codec.codebooks,
            "codes": codec.codes,
            "rounds": config.rounds,
        },
        "parameters": sum(parameter.numel() for parameter in model.parameters()),
        "frozen_parameters": sum(parameter.numel() for parameter in codec.parameters()),
        "multiply_adds_a_second": round(work * SAMPLE_RATE / hop),
        "delay_ms": 1000 * task.frames * HOP / SAMPLE_RATE,
        "hop": hop,
    }
    write_card(folder, card)
    print(f"ONNX is within {max(differences):.1e} of torch")
