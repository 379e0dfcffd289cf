"""Stage 4: a recogniser's graphs in ONNX, in fp32 and in int8, checked against torch."""

from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import onnx
import torch
from torch import Tensor

from leitai.models.blocks import Cache
from leitai.models.u2pp import U2pp
from leitai.recognition.attention_search import Tree
from leitai.recognition.graphs import ChunkGraph, empty_cache, graphs_of, torch_network
from leitai.recognition.network import SUBSAMPLING, TRANSDUCER_CONTEXT, Network, cache_file, graph_file, onnx_network
from leitai.recognition.wenet import Description
from leitai.runtime.card import write_card
from leitai.training.checkpoints import save_weights
from leitai.training.export import checked_difference, export_graph
from leitai.training.quantization import quantize
from leitai.training.transfer import WEIGHTS_FILE

if TYPE_CHECKING:
    from leitai.tasks.recognition.task import RecognitionTask

UTTERANCES_CALIBRATED, UTTERANCES_COMPARED = 64, 4
CHUNK_FRAMES = 35


def finalize(task: "RecognitionTask", folder: Path, about: dict[str, Any]) -> None:
    model, train = task.model.plain(), task.examples["train"]
    samples = [task.store.features(example.utt) for example in train[:: len(train) // UTTERANCES_CALIBRATED + 1]]
    description = Description(model.config, task.config.frontend, task.units, task.config.streams)
    write_recognizer(model, description, samples, folder, {**about, "longest_trained": max(task.seconds("train"))})


def write_recognizer(
    model: U2pp, about: Description, samples: list[np.ndarray], folder: Path, card: dict[str, Any]
) -> None:
    """`samples` are utterances' features, on which int8 is calibrated and the export is checked."""
    save_weights(folder / WEIGHTS_FILE, model.state_dict())
    about.units.write(folder)
    for name, graph in graphs_of(model).items():
        if name == "streaming" and not about.streams:
            continue
        path = graph_file(folder, name, "fp32")
        export_graph(graph, *_example(name, model), path)
        if name == "model":
            _add_sherpa_metadata(path, len(about.units))
        quantize(path, graph_file(folder, name, "int8"), model.encoder.subsampling, samples)
    if about.streams:
        np.savez(cache_file(folder), *empty_cache(model))
    networks = (onnx_network(folder, "fp32", torch.get_num_threads()), torch_network(model))
    difference = checked_difference(
        (exported, torch.from_numpy(own))
        for features in samples[:UTTERANCES_COMPARED]
        for exported, own in zip(*(_outputs(network, features, about) for network in networks), strict=True)
    )
    facts = {
        "frontend": asdict(about.frontend),
        "model": about.config.model_dump(mode="json"),
        "decoders": list(model.decoders),
        "streams": about.streams,
        "parameters": sum(parameter.numel() for parameter in model.parameters()),
    }
    write_card(folder, {**card, **facts})
    print(f"ONNX is within {difference:.1e} of torch")


def _example(name: str, model: U2pp) -> tuple[tuple[Tensor, ...], dict[str, dict[int, str]]]:
    features = torch.zeros(1, CHUNK_FRAMES, model.bins)
    if name == "model":
        inputs, outputs = {0: "N", 1: "T"}, {0: "N", 1: "T_out"}
        axes = {"x": inputs, "x_lens": {0: "N"}, "log_probs": outputs, "log_probs_lens": {0: "N"}, "encoded": outputs}
        return (features, torch.tensor([CHUNK_FRAMES])), axes
    if name == "streaming":
        encoder = ChunkGraph(model).encoder
        with torch.no_grad():
            frames, past = encoder.stream(features, torch.tensor(0), encoder.empty_cache())
        axes = {"x": {1: "T"}, "offset": {}} | {field: {3: "past"} for field in Cache._fields} | {"gated": {}}
        axes |= {"log_probs": {1: "T_out"}, "encoded": {1: "T_out"}}
        axes |= {f"next_{field}": {3: "seen"} for field in Cache._fields} | {"next_gated": {}}
        return (features, torch.tensor(frames.shape[1]), *past), axes
    if name == "transducer":
        inputs_of_step = (torch.zeros(1, model.config.encoder.size), torch.ones(3, TRANSDUCER_CONTEXT).long())
        return inputs_of_step, {"frame": {}, "contexts": {0: "N"}, "log_probs": {0: "N"}}
    places = torch.arange(3)
    axes = {"encoded": {1: "T"}, "units": {0: "L"}, "places": {0: "L"}, "visible": {0: "L", 1: "L"}, "asked": {0: "A"}}
    frames = torch.zeros(1, 5, model.config.encoder.size)
    return (frames, places, places.clone(), places <= places[:, None], places[:2].clone()), axes | {
        "log_probs": {0: "A"}
    }


def _add_sherpa_metadata(path: Path, units: int) -> None:
    graph = onnx.load(path)
    metadata = {"model_type": "wenet_ctc", "vocab_size": str(units), "subsampling_factor": str(SUBSAMPLING)}
    onnx.helper.set_model_props(graph, metadata)
    onnx.save(graph, path)


def _outputs(network: Network, features: np.ndarray, about: Description) -> Iterator[np.ndarray]:
    encoded = network.encode(features)
    yield from encoded
    tree = Tree([(1, 2, 1, 1), (1, 1)], about.units.edge)
    for side in about.config.decoder.depths:
        yield tree.next_units(network, side, encoded.frames, tree.paths[0])
    if about.config.transducer:
        yield network.joined(encoded.frames[0], np.arange(2 * TRANSDUCER_CONTEXT).reshape(2, -1) % 2)
    caches, offset = network.empty_cache() if about.streams else [], 0
    for frames in (CHUNK_FRAMES + 8, CHUNK_FRAMES - 8) if about.streams else ():
        chunk, caches = network.encode_chunk(features[:frames], offset, caches)
        offset += len(chunk.frames)
        yield from chunk
