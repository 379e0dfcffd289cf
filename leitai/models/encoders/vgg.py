"""Stages of 3×3 convolutions, each ended by max pooling (Simonyan and Zisserman, 2015)."""

from typing import Self

import torch.nn.functional as F
from pydantic import PositiveInt, model_validator
from torch import Tensor, nn

from leitai.config import Section
from leitai.models.layers import Conv2dLayer, Lengths, TdnnLayer, strided, zero_padding


class Options(Section):
    """The defaults are the convolutions of VGG11."""

    layers: tuple[PositiveInt, ...] = (1, 1, 2, 2, 2)
    channels: tuple[PositiveInt, ...] = (64, 128, 256, 512, 512)
    pools: tuple[tuple[PositiveInt, PositiveInt], ...] = ((2, 2), (2, 2), (2, 2), (2, 2), (2, 1))  # frequency, time
    output_size: PositiveInt = 512

    @model_validator(mode="after")
    def _one_value_a_stage(self) -> Self:
        if not 0 < len(self.layers) == len(self.channels) == len(self.pools):
            raise ValueError("layers, channels and pools need one value for each stage")
        return self


class Encoder(nn.Module):
    def __init__(self, num_bins: int, options: Options) -> None:
        super().__init__()
        self.output_size, self.convolutions, width = options.output_size, nn.ModuleList(), 1
        self.pools: list[tuple[int, int]] = []
        for count, channels, pool in zip(options.layers, options.channels, options.pools, strict=True):
            self.convolutions.extend(Conv2dLayer(channels if index else width, channels) for index in range(count))
            self.pools += [(1, 1)] * (count - 1) + [pool]
            width, num_bins = channels, -(-num_bins // pool[0])
        self.projection = TdnnLayer(width * num_bins, options.output_size)

    def forward(self, x: Tensor, lengths: Lengths) -> tuple[Tensor, Lengths]:
        x = x[:, None]
        for convolution, pool in zip(self.convolutions, self.pools, strict=True):
            x = convolution(x, lengths).relu_()
            if pool != (1, 1):
                x, lengths = F.max_pool2d(zero_padding(x, lengths), pool, ceil_mode=True), strided(lengths, pool[1])
        return self.projection(x.flatten(1, 2)), lengths
