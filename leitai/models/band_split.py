"""Band-split blocks (Luo and Yu, 2023): a spectrum becomes a few bands, which are modelled along time and across.

Everything is (frames, batch, bands or bins, values).
"""

import torch
from pydantic import PositiveInt
from torch import Tensor, nn

from leitai.config import Section


class BandConfig(Section):
    # From low to high: a number of bands, and the bins in each.
    tiers: tuple[tuple[PositiveInt, PositiveInt], ...] = ((16, 6), (5, 18), (3, 109))
    size: PositiveInt = 48
    blocks: PositiveInt = 2
    memory: PositiveInt = 48

    @property
    def bands(self) -> int:
        return sum(bands for bands, _ in self.tiers)

    @property
    def bins(self) -> int:
        return sum(bands * bins for bands, bins in self.tiers)


class Split(nn.Module):
    """The bands of a tier share their weights, which learns from less data than a layer for each."""

    def __init__(self, config: BandConfig, values: int) -> None:
        super().__init__()
        self.tiers, self.size = config.tiers, config.size
        self.layers = nn.ModuleList(nn.Linear(bins * values, config.size) for _, bins in config.tiers)
        self.places = nn.Parameter(0.3 * torch.randn(config.bands * config.size))

    def forward(self, features: Tensor) -> Tensor:
        parts = features.split([bands * bins for bands, bins in self.tiers], dim=2)
        bands = [
            layer(part.reshape(*features.shape[:2], count, layer.in_features))
            for layer, part, (count, _) in zip(self.layers, parts, self.tiers, strict=True)
        ]
        joined = torch.cat(bands, dim=2)
        return joined + self.places.view(-1, self.size).to(joined.dtype)


class Merge(nn.Module):
    """From bands to some values for each bin, which start at zero."""

    def __init__(self, config: BandConfig, values: int) -> None:
        super().__init__()
        self.tiers, self.values, hidden = config.tiers, values, 2 * config.size
        self.shared = nn.Sequential(nn.LayerNorm(config.size), nn.Linear(config.size, hidden), nn.ReLU())
        self.layers = nn.ModuleList(nn.Linear(hidden, bins * values) for _, bins in config.tiers)
        for parameter in self.layers.parameters():
            nn.init.zeros_(parameter)

    def forward(self, bands: Tensor) -> Tensor:
        parts = self.shared(bands).split([count for count, _ in self.tiers], dim=2)
        joined = torch.cat([layer(part).flatten(2) for layer, part in zip(self.layers, parts, strict=True)], dim=2)
        return joined.reshape(*bands.shape[:2], -1, self.values)


class Block(nn.Module):
    """Bands meet through one matrix, as in MLP-Mixer (Tolstikhin et al., 2021): an LSTM across them costs more."""

    def __init__(self, config: BandConfig, two_way: bool = False) -> None:
        super().__init__()
        size, self.bands, self.size = config.size, config.bands, config.size
        self.band_norm, self.time_norm = nn.LayerNorm(size), nn.LayerNorm(size)
        self.band_in, self.band_out = nn.Linear(size, 2 * size), nn.Linear(size, size)
        self.mix = nn.Parameter(torch.eye(self.bands) * 0.5 + 0.1 * torch.randn(self.bands, self.bands))
        self.along_time = nn.LSTM(size, config.memory, bidirectional=two_way)
        self.time_out = nn.Linear((1 + two_way) * config.memory, size)

    def forward(self, x: Tensor, *state: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The LSTM's hidden and cell states are (1, batch * bands, memory), and without them start at zero."""
        shape = x.shape
        x = x.reshape(-1, self.bands, self.size)
        own, shared = self.band_in(self.band_norm(x)).chunk(2, dim=-1)
        x = (x + self.band_out(nn.functional.silu(own + self.mix @ shared))).reshape(shape[0], -1, self.size)
        heard, (hidden, cell) = self.along_time(self.time_norm(x), state or None)
        return (x + self.time_out(heard)).reshape(shape), hidden, cell
