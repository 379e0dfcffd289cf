"""Loading Whisper's encoder as the part of a network that a configuration describes."""

from typing import Any, NamedTuple

import numpy as np
import torch

from leitai.errors import UserError
from leitai.extras import transformers
from leitai.models.whisper import FRAME_SAMPLES, FrozenWhisper, WhisperConfig, WhisperEncoder
from leitai.runtime.frontend import rows_of
from leitai.training.hardware import Hardware
from leitai.whisper import load_pretrained

OPTION = "model.encoder.source"
# An ONNX file holds 2 GB at most.
MOST_PARAMETERS = 520_000_000


class WhisperParts(NamedTuple):
    frozen: FrozenWhisper
    learning: WhisperEncoder


def whisper_parts(config: WhisperConfig) -> WhisperParts:
    library = transformers("A Whisper encoder")
    encoder: Any = load_pretrained(library.WhisperModel, config.source, OPTION).encoder
    layers, each = config.layers or len(encoder.layers), sum(p.numel() for p in encoder.layers[0].parameters())
    most = min(len(encoder.layers), MOST_PARAMETERS // each)
    if not config.tuned_layers <= layers <= most:
        raise UserError(
            f"of Whisper {config.source}, {most} layers can be used and exported. "
            "Set model.encoder.layers and tuned_layers to that or fewer."
        )
    filters = library.WhisperFeatureExtractor(feature_size=encoder.config.num_mel_bins).mel_filters
    frozen = layers - config.tuned_layers
    tuned = torch.nn.ModuleDict({str(index + 1): encoder.layers[index] for index in range(frozen, layers)})
    learning = WhisperEncoder(config, tuned, encoder.config.d_model)
    return WhisperParts(FrozenWhisper(encoder, filters, frozen), learning)


class WhisperExtractor:
    """Stage 2's features: samples (time,) -> the frozen part's frames, (frames, width), in pieces of up to 30 s."""

    def __init__(self, frozen: FrozenWhisper) -> None:
        self.frozen, self.bf16 = frozen, Hardware.choose(ngpu=0).has_bf16

    @torch.no_grad()
    def __call__(self, samples: np.ndarray) -> np.ndarray:
        rows = torch.from_numpy(rows_of(samples, FRAME_SAMPLES))
        pieces = rows.tensor_split(-(-len(rows) // self.frozen.positions.num_embeddings))
        with torch.autocast("cpu", torch.bfloat16, enabled=self.bf16):
            return torch.cat([self.frozen(piece[None])[0].float() for piece in pieces]).numpy()
