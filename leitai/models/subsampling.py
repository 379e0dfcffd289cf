"""From filterbanks to frames at a quarter of their rate."""

from typing import TypeVar

import torch
import torch.nn.functional as F
from torch import Tensor, nn

Count = TypeVar("Count", int, Tensor)


def subsampled(frames: Count) -> Count:
    return ((frames - 1) // 2 - 1) // 2


class Normalizing(nn.Module):
    """An encoder's first layer, which keeps the statistics of the training features."""

    mean: Tensor
    inverse_deviation: Tensor

    def __init__(self, bins: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(bins))
        self.register_buffer("inverse_deviation", torch.ones(bins))

    def normalize_by(self, mean: list[float], deviation: list[float]) -> None:
        self.mean, self.inverse_deviation = torch.tensor(mean), 1 / torch.tensor(deviation)

    def normalized(self, features: Tensor) -> Tensor:
        return (features - self.mean) * self.inverse_deviation


class Subsampling(Normalizing):
    """(batch, frames, bins) of raw log-mels -> (batch, about frames / 4, size)."""

    def __init__(self, bins: int, channels: int, size: int) -> None:
        super().__init__(bins)
        self.first, self.second = nn.Conv2d(1, channels, 3, stride=2), nn.Conv2d(channels, channels, 3, stride=2)
        self.output, self.channels = nn.Linear(channels * subsampled(bins), size), channels

    def forward(self, features: Tensor) -> Tensor:
        # With the channels last in memory throughout, the large maps are never transposed: the weights are.
        maps = self.normalized(features)[..., None].permute(0, 3, 1, 2)
        maps = self.second(self.first(maps).relu_()).relu_().permute(0, 2, 3, 1).flatten(2)
        size = self.output.out_features
        weight = self.output.weight.view(size, self.channels, -1).transpose(1, 2).reshape(size, -1)
        return F.linear(maps, weight, self.output.bias) * size**0.5
