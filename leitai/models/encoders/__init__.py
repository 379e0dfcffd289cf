"""Encoders, chosen by module name: `encoder: {name: tdnn, ...}`.

A module here has `Options`, a config section, and `Encoder(num_bins, options)`, which has an `output_size` and maps
((batch, bins, time), lengths) to ((batch, output_size, fewer frames), their lengths). The encoders of
`speech_encoders` may be named too.
"""

import importlib
import pkgutil
from types import ModuleType
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from leitai.config import Section, Settings, validated
from leitai.errors import UserError, nearest
from leitai.models.layers import Lengths, strided, zero_padding
from leitai.models.speech_encoders import SPEECH_ENCODERS

# With so many frames more at each end, a speech encoder gives a frame for every four, or part of four.
MARGIN = 3


class SpeechEncoder(nn.Module):
    """An encoder of (batch, time, bins), in the form of this package's."""

    def __init__(self, encoder: nn.Module, size: int, stride: int, margin: int = 0) -> None:
        super().__init__()
        self.inner, self.output_size, self.stride, self.margin = encoder, size, stride, margin

    def forward(self, x: Tensor, lengths: Lengths) -> tuple[Tensor, Lengths]:
        x = F.pad(zero_padding(x, lengths), (self.margin, self.margin)) if self.margin else x
        frames, _ = self.inner(x.transpose(1, 2), None if lengths is None else lengths + 2 * self.margin)
        return frames.transpose(1, 2), strided(lengths, self.stride)


def encoder_module(name: object) -> ModuleType:
    names = [module.name for module in pkgutil.iter_modules(__path__)] + list(SPEECH_ENCODERS)
    if name not in names:
        raise UserError(f"model.encoder.name is '{name}', not one of {', '.join(names)}. {nearest(str(name), names)}")
    return importlib.import_module(f"{__name__}.{name}")


def encoder_options(settings: Settings) -> Section:
    options = {key: value for key, value in settings.items() if key != "name"}
    name = str(settings.get("name"))
    schema: type[Section] = SPEECH_ENCODERS.get(name) or encoder_module(name).Options
    return validated(schema, options, f"the {settings['name']} encoder", prefix="model.encoder.")


def with_defaults(settings: Settings) -> Settings:
    options = encoder_options(settings).model_dump(mode="json")
    return {"name": settings["name"], **options}


def build_encoder(num_bins: int, settings: Settings) -> Any:
    options: Any = encoder_options(settings)
    if settings["name"] in SPEECH_ENCODERS:
        return SpeechEncoder(options.build(num_bins), options.size, 4, MARGIN)
    return encoder_module(settings["name"]).Encoder(num_bins, options)


def time_stride(encoder: nn.Module, num_bins: int) -> int:
    """How many input frames make one of the encoder's."""
    training, frames = encoder.training, 240
    with torch.no_grad():
        found = encoder.eval()(torch.zeros(1, num_bins, frames), None)[0].shape[2]
    encoder.train(training)
    return round(frames / int(found))
