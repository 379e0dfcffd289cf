"""U2++ cut into the graphs that decoding runs. They are exported, or run in torch as they are."""

import numpy as np
import torch
from torch import Tensor, nn

from leitai.models.attention import hiding
from leitai.models.blocks import BlockEncoder, Cache
from leitai.models.decoder import Decoder
from leitai.models.subsampling import subsampled
from leitai.models.transducer import Transducer
from leitai.models.u2pp import U2pp
from leitai.recognition.network import Graph, Network


class WholeGraph(nn.Module):
    """Its inputs and first two outputs are those that sherpa-onnx expects of a WeNet CTC model."""

    def __init__(self, model: U2pp) -> None:
        super().__init__()
        self.encoder, self.ctc = model.encoder, model.ctc

    def forward(self, features: Tensor, lengths: Tensor) -> tuple[Tensor, ...]:
        frames, _ = self.encoder(features, lengths)
        return self.ctc(frames).log_softmax(dim=2), subsampled(lengths), frames


class ChunkGraph(nn.Module):
    def __init__(self, model: U2pp) -> None:
        super().__init__()
        assert isinstance(model.encoder, BlockEncoder)
        self.encoder, self.ctc = model.encoder, model.ctc

    def forward(self, features: Tensor, offset: Tensor, *past: Tensor) -> tuple[Tensor, ...]:
        frames, cache = self.encoder.stream(features, offset, Cache(*past))
        return self.ctc(frames).log_softmax(dim=2), frames, *cache


class DecoderGraph(nn.Module):
    def __init__(self, decoder: Decoder) -> None:
        super().__init__()
        self.decoder = decoder

    def forward(self, frames: Tensor, units: Tensor, places: Tensor, visible: Tensor, asked: Tensor) -> tuple[Tensor]:
        hidden = self.decoder(units[None], places, hiding(~visible), frames, None)
        return (self.decoder.output(hidden[0].index_select(0, asked)).log_softmax(dim=1),)


class TransducerGraph(nn.Module):
    def __init__(self, head: Transducer) -> None:
        super().__init__()
        self.head = head

    def forward(self, frame: Tensor, contexts: Tensor) -> tuple[Tensor]:
        return (self.head.join(self.head.from_frames(frame), self.head.predict(contexts)).log_softmax(dim=1),)


def empty_cache(model: U2pp) -> list[np.ndarray]:
    return [tensor.numpy() for tensor in ChunkGraph(model).encoder.empty_cache()]


def graphs_of(model: U2pp) -> dict[str, nn.Module]:
    decoders = {
        f"decoder_{side}": DecoderGraph(each) for side, each in model.decoders.items() if isinstance(each, Decoder)
    }
    graphs: dict[str, nn.Module] = {"model": WholeGraph(model), **decoders}
    if model.config.encoder.causal:
        graphs["streaming"] = ChunkGraph(model)
    if model.transducer:
        graphs["transducer"] = TransducerGraph(model.transducer)
    return {name: graph.eval() for name, graph in graphs.items()}


def torch_network(model: U2pp) -> Network:
    graphs = graphs_of(model)

    def graph(name: str) -> Graph:
        @torch.inference_mode()
        def run(*inputs: np.ndarray) -> list[np.ndarray]:
            return [output.numpy() for output in graphs[name](*map(torch.from_numpy, inputs))]

        return run

    return Network(graph, lambda: empty_cache(model))
