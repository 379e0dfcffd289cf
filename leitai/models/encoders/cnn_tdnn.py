"""A few two-dimensional convolutions under a short TDNN. Sharing weights across frequency suits little data."""

from typing import Self

from pydantic import PositiveInt, model_validator
from torch import Tensor, nn

from leitai.config import Section
from leitai.models.layers import Conv2dLayer, Lengths, TdnnLayer, strided


class Options(Section):
    filters: tuple[PositiveInt, ...] = (16, 32, 32)
    strides: tuple[tuple[PositiveInt, PositiveInt], ...] = ((2, 2), (2, 1), (2, 2))  # frequency, time
    pool_frequency: bool = False  # keep each filter's strongest band: a pattern then counts at any pitch
    channels: PositiveInt = 128
    dilations: tuple[PositiveInt, ...] = (1, 2)
    output_size: PositiveInt = 256

    @model_validator(mode="after")
    def _one_stride_a_convolution(self) -> Self:
        if len(self.filters) != len(self.strides):
            raise ValueError("filters and strides need one value for each convolution")
        return self


class Encoder(nn.Module):
    def __init__(self, num_bins: int, options: Options) -> None:
        super().__init__()
        self.output_size, self.time_strides = options.output_size, [time for _, time in options.strides]
        self.convolutions, self.tdnn, width = nn.ModuleList(), nn.ModuleList(), 1
        for filters, stride in zip(options.filters, options.strides, strict=True):
            self.convolutions.append(Conv2dLayer(width, filters, stride=stride))
            width, num_bins = filters, -(-num_bins // stride[0])
        self.pool_frequency = options.pool_frequency
        width *= 1 if options.pool_frequency else num_bins
        for dilation in options.dilations:
            self.tdnn.append(TdnnLayer(width, options.channels, kernel=3, dilation=dilation))
            width = options.channels
        self.projection = TdnnLayer(width, options.output_size)

    def forward(self, x: Tensor, lengths: Lengths) -> tuple[Tensor, Lengths]:
        x = x[:, None]
        for convolution, stride in zip(self.convolutions, self.time_strides, strict=True):
            x, lengths = convolution(x, lengths).relu_(), strided(lengths, stride)
        x = x.amax(dim=2) if self.pool_frequency else x.flatten(1, 2)
        for layer in self.tdnn:
            x = layer(x, lengths)
        return self.projection(x), lengths
