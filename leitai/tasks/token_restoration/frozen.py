"""The pretrained models that the baseline learns from. They are loaded by name or from a folder, and never trained."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from leitai.errors import UserError
from leitai.extras import transformers
from leitai.runtime.framing import HOP, SAMPLE_RATE
from leitai.runtime.frontend import resample

TEACHER_RATE = 16000


class Codec(nn.Module):
    def __init__(self, source: str) -> None:
        super().__init__()
        self.dac = _loaded(transformers("the baseline").DacModel.from_pretrained, source, "codec")
        self.requires_grad_(False).eval()
        config = self.dac.config
        if (config.sampling_rate, config.hop_length) != (SAMPLE_RATE, HOP):
            raise UserError(f"codec: {source} must work at {SAMPLE_RATE} Hz with a hop of {HOP}")
        self.codebooks, self.codes = int(config.n_codebooks), int(config.codebook_size)

    def tokens(self, samples: Tensor) -> Tensor:
        """(batch, time) -> (batch, codebooks, frames)."""
        return self.dac.to(samples.device).encode(samples[:, None]).audio_codes

    def forward(self, tokens: Tensor) -> Tensor:
        return self.dac.decoder(self.dac.quantizer.from_codes(tokens)[0])[:, 0]


class Teacher:
    def __init__(self, source: str, layer: int) -> None:
        library = transformers("the semantic loss")
        self.extractor = _loaded(library.AutoFeatureExtractor.from_pretrained, source, "semantic.teacher")
        self.model, self.layer = _loaded(library.AutoModel.from_pretrained, source, "semantic.teacher"), layer
        if layer > (layers := self.model.config.num_hidden_layers):
            raise UserError(f"semantic.layer is {layer}, and {source} has {layers}")

    def __call__(self, samples: Tensor, shape: tuple[int, ...]) -> Tensor:
        """Its hidden states, stretched to (frames, size)."""
        heard = list(resample(samples.cpu().numpy().T, SAMPLE_RATE, TEACHER_RATE).T)
        inputs = self.extractor(heard, sampling_rate=TEACHER_RATE, return_tensors="pt").to(samples.device)
        states = self.model.to(samples.device)(**inputs, output_hidden_states=True).hidden_states[self.layer]
        return torch.nn.functional.interpolate(states[:, None].float(), shape, mode="bilinear")[:, 0]


def _loaded(load: Callable[..., Any], source: str, key: str) -> Any:
    try:
        return load(str(Path(source).expanduser()), trust_remote_code=False)
    except (OSError, ValueError):
        raise UserError(
            f"{source} cannot be loaded. Check the network, or name a folder that holds the model: --set {key}=FOLDER"
        ) from None
