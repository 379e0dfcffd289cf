"""The frame layers of ECAPA-TDNN (Desplanques et al., 2020, figure 2)."""

from typing import Self

import torch
from pydantic import Field, PositiveInt, model_validator
from torch import Tensor, nn

from leitai.config import Section
from leitai.models.layers import Lengths, TdnnLayer, strided, time_mean


class Options(Section):
    channels: PositiveInt = 512
    output_size: PositiveInt = 1536
    res2_scale: int = Field(default=8, ge=2)
    bottleneck: PositiveInt = 128
    stride: PositiveInt = 1  # of the first layer; the paper has none

    @model_validator(mode="after")
    def _groups_are_equal(self) -> Self:
        if self.channels % self.res2_scale:
            raise ValueError("channels must be a multiple of res2_scale")
        return self


class SeRes2Block(nn.Module):
    def __init__(self, options: Options, dilation: int) -> None:
        super().__init__()
        width, group = options.channels, options.channels // options.res2_scale
        self.before = TdnnLayer(width, width)
        self.groups = nn.ModuleList(TdnnLayer(group, group, 3, dilation) for _ in range(options.res2_scale - 1))
        self.group_size = group
        self.after = TdnnLayer(width, width)
        self.excitation = nn.Sequential(
            nn.Conv1d(width, options.bottleneck, 1), nn.ReLU(), nn.Conv1d(options.bottleneck, width, 1), nn.Sigmoid()
        )

    def forward(self, x: Tensor, lengths: Lengths) -> Tensor:
        untouched, *parts = self.before(x).split([self.group_size] * (len(self.groups) + 1), dim=1)
        outputs: list[Tensor] = []
        for layer, part in zip(self.groups, parts, strict=True):
            outputs.append(layer(part + outputs[-1] if outputs else part, lengths))
        y = self.after(torch.cat([untouched, *outputs], dim=1))
        return x + y * self.excitation(time_mean(y, lengths))


class Encoder(nn.Module):
    def __init__(self, num_bins: int, options: Options) -> None:
        super().__init__()
        self.stride, self.output_size = options.stride, options.output_size
        self.first = TdnnLayer(num_bins, options.channels, kernel=5, stride=options.stride)
        self.blocks = nn.ModuleList(SeRes2Block(options, dilation) for dilation in (2, 3, 4))
        self.aggregate = nn.Conv1d(len(self.blocks) * options.channels, options.output_size, 1)

    def forward(self, x: Tensor, lengths: Lengths) -> tuple[Tensor, Lengths]:
        x, lengths = self.first(x, lengths), strided(lengths, self.stride)
        outputs = []
        for block in self.blocks:
            x = block(x, lengths)
            outputs.append(x)
        return self.aggregate(torch.cat(outputs, dim=1)).relu_(), lengths
