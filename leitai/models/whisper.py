"""Whisper's encoder (Radford et al., 2023) in two parts: one that is frozen, and one that learns.

Both run on a clip's true length, where Whisper itself pads every clip to 30 s.
"""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import numpy as np
import torch
import torch.nn.functional as F
from pydantic import AfterValidator, Field, NonNegativeInt, PositiveInt, model_validator
from torch import Tensor, nn

from leitai.config import Section
from leitai.models.attention import hiding
from leitai.models.layers import Lengths, TdnnLayer, strided, valid_frames
from leitai.models.spectra import PowerSpectra
from leitai.whisper import RATE, SIZES

WINDOW, HOP = RATE // 40, RATE // 100
FRAME_SAMPLES = 2 * HOP
# Every clip's loudest bin is put here, in decades, as in speech at a usual level. A change of level changes nothing.
PEAK, RANGE = 1.0, 8.0


def _absolute(source: str) -> str:
    folder = Path(source).expanduser()
    return str(folder.resolve()) if source not in SIZES and folder.is_dir() else source


class WhisperConfig(Section):
    name: Literal["whisper"] = "whisper"
    source: Annotated[str, Field(min_length=1), AfterValidator(_absolute)] = "small"
    layers: PositiveInt | None = None  # how many are used; by default all
    tuned_layers: NonNegativeInt = 0  # the last so many of those learn
    size: PositiveInt | None = None  # of two convolutions on top, which always learn
    dropout: float = Field(default=0.0, ge=0, le=0.9)

    @model_validator(mode="after")
    def _layers_fit(self) -> Self:
        if self.layers and self.tuned_layers > self.layers:
            raise ValueError(f"tuned_layers {self.tuned_layers} is more than layers, {self.layers}")
        return self


def _through(layers: Iterable[nn.Module], frames: Tensor, valid: Tensor | None) -> Tensor:
    bias = None if valid is None else hiding(~valid)[:, None, None]
    for layer in layers:
        frames = layer(frames, bias)
    return frames


class FrozenWhisper(nn.Module):
    """(batch, time, FRAME_SAMPLES) of 16 kHz audio -> (batch, time, width)."""

    filters: Tensor

    def __init__(self, encoder: Any, filters: np.ndarray, layers: int) -> None:
        super().__init__()
        self.spectra, self.layers = PowerSpectra(WINDOW, HOP, WINDOW), encoder.layers[:layers]
        self.first, self.second, self.positions = encoder.conv1, encoder.conv2, encoder.embed_positions
        self.register_buffer("filters", torch.from_numpy(filters).float())
        self.requires_grad_(False).eval()

    def forward(self, rows: Tensor, lengths: Lengths = None) -> Tensor:
        valid = valid_frames(rows, lengths)
        kept = 1 if valid is None else valid.repeat_interleave(2, dim=1)[..., None]
        with torch.autocast(rows.device.type, enabled=False):
            decades = (self.spectra(rows.flatten(1)) @ self.filters * kept).clamp(min=1e-20).log10()
        decades = (decades - decades.amax(dim=(1, 2), keepdim=True)).clamp(min=-RANGE) + PEAK
        maps = F.gelu(self.second(F.gelu(self.first(((decades + 4) / 4 * kept).transpose(1, 2)))))
        # Whisper knows 30 s of positions. Past them they begin again.
        places = torch.arange(maps.shape[2], device=rows.device) % self.positions.num_embeddings
        return _through(self.layers, maps.transpose(1, 2) + self.positions.weight[places], valid)


class WhisperEncoder(nn.Module):
    """`FrozenWhisper`'s frames -> (batch, time / 2, size), at the rate and in the form of the other speech encoders."""

    def __init__(self, config: WhisperConfig, tuned: nn.ModuleDict, width: int) -> None:
        """`tuned` has the layers by their numbers in Whisper, so that no weight is ever taken over into another."""
        super().__init__()
        self.tuned, self.width, self.size = tuned.requires_grad_(), width, config.size or width
        # A few of Whisper's channels are hundreds of times as large as the rest.
        self.norm, self.dropout = nn.BatchNorm1d(width, affine=False), nn.Dropout1d(config.dropout)
        shapes = ((width, config.size, 1), (config.size, config.size, 5)) if config.size else ()
        self.convolutions = nn.ModuleList(TdnnLayer(*shape) for shape in shapes)

    def forward(self, frames: Tensor, lengths: Lengths = None) -> tuple[Tensor, list[Tensor]]:
        valid = valid_frames(frames, lengths)
        frames = F.layer_norm(_through(self.tuned.values(), frames, valid).float(), (self.width,))
        if valid is None:
            maps = self.norm(frames.transpose(1, 2))
        else:  # padding stays out of the statistics
            maps = torch.zeros_like(frames).masked_scatter(valid[..., None], self.norm(frames[valid])).transpose(1, 2)
        maps = self.dropout(F.avg_pool1d(F.pad(maps, (0, 1)), 2))
        for index, layer in enumerate(self.convolutions):
            maps = layer(maps, strided(lengths, 2)) + (maps if index else 0)
        return maps.transpose(1, 2), []
