"""Encoders, chosen by module name: `encoder: {name: tdnn, ...}`.

A module here has `Options`, a config section, and `Encoder(num_bins, options)`, which has an `output_size` and maps
((batch, bins, time), lengths) to ((batch, output_size, fewer frames), their lengths).
"""

import importlib
import pkgutil
from types import ModuleType
from typing import Any

import torch

from leitai.config import Section, Settings, validated
from leitai.errors import UserError, nearest


def encoder_module(name: object) -> ModuleType:
    names = [module.name for module in pkgutil.iter_modules(__path__)]
    if name not in names:
        raise UserError(f"model.encoder.name is '{name}', not one of {', '.join(names)}. {nearest(str(name), names)}")
    return importlib.import_module(f"{__name__}.{name}")


def encoder_options(settings: Settings) -> Section:
    options = {key: value for key, value in settings.items() if key != "name"}
    schema: type[Section] = encoder_module(settings.get("name")).Options
    return validated(schema, options, f"the {settings['name']} encoder", prefix="model.encoder.")


def build_encoder(num_bins: int, settings: Settings) -> Any:
    return encoder_module(settings["name"]).Encoder(num_bins, encoder_options(settings))


def time_stride(encoder: torch.nn.Module, num_bins: int) -> int:
    """How many input frames make one of the encoder's."""
    training, frames = encoder.training, 240
    with torch.no_grad():
        found = encoder.eval()(torch.zeros(1, num_bins, frames), None)[0].shape[2]
    encoder.train(training)
    return round(frames / int(found))
