"""A residual network (He et al., 2016) over the spectrogram, with channels and frequency merged at the end."""

from typing import Self

from pydantic import PositiveInt, model_validator
from torch import Tensor, nn

from leitai.config import Section
from leitai.models.layers import Conv2dLayer, Lengths, TdnnLayer, strided

Stride = tuple[PositiveInt, PositiveInt]  # frequency, time
EXPANSION = 4


class Options(Section):
    """The defaults are ResNet34 as speaker recognition uses it."""

    blocks: tuple[PositiveInt, ...] = (3, 4, 6, 3)
    channels: tuple[PositiveInt, ...] = (32, 64, 128, 256)
    strides: tuple[Stride, ...] = ((1, 1), (2, 2), (2, 2), (2, 2))
    stem_stride: Stride = (1, 1)
    bottleneck: bool = False  # as in ResNet101: a block's output is four times its `channels`
    output_size: PositiveInt | None = None  # a projection of each frame

    @model_validator(mode="after")
    def _one_value_a_stage(self) -> Self:
        if not 0 < len(self.blocks) == len(self.channels) == len(self.strides):
            raise ValueError("blocks, channels and strides need one value for each stage")
        return self


class BasicBlock(nn.Module):
    def __init__(self, inputs: int, outputs: int, stride: tuple[int, int]) -> None:
        super().__init__()
        self.time_stride = stride[1]
        self.first = Conv2dLayer(inputs, outputs, stride=stride)
        self.second = Conv2dLayer(outputs, outputs)
        nn.init.zeros_(self.second.norm.weight)  # starting as its shortcut, it learns sooner (Goyal et al., 2017)
        self.shortcut = _shortcut(inputs, outputs, stride)

    def forward(self, x: Tensor, lengths: Lengths) -> tuple[Tensor, Lengths]:
        y = self.first(x, lengths).relu_()
        lengths = strided(lengths, self.time_stride)
        return (self.second(y, lengths) + self.shortcut(x)).relu_(), lengths


class BottleneckBlock(nn.Module):
    def __init__(self, inputs: int, outputs: int, stride: tuple[int, int]) -> None:
        super().__init__()
        self.time_stride, width = stride[1], outputs // EXPANSION
        self.narrow = Conv2dLayer(inputs, width, kernel=1)
        self.middle = Conv2dLayer(width, width, stride=stride)
        self.widen = Conv2dLayer(width, outputs, kernel=1)
        nn.init.zeros_(self.widen.norm.weight)
        self.shortcut = _shortcut(inputs, outputs, stride)

    def forward(self, x: Tensor, lengths: Lengths) -> tuple[Tensor, Lengths]:
        y = self.widen(self.middle(self.narrow(x).relu_(), lengths).relu_())
        return (y + self.shortcut(x)).relu_(), strided(lengths, self.time_stride)


def _shortcut(inputs: int, outputs: int, stride: tuple[int, int]) -> nn.Module:
    reshapes = inputs != outputs or stride != (1, 1)
    return Conv2dLayer(inputs, outputs, kernel=1, stride=stride) if reshapes else nn.Identity()


class Encoder(nn.Module):
    def __init__(self, num_bins: int, options: Options) -> None:
        super().__init__()
        width = options.channels[0]
        self.stem_time_stride = options.stem_stride[1]
        self.stem = Conv2dLayer(1, width, stride=options.stem_stride)
        self.blocks = nn.ModuleList()
        block, expansion = (BottleneckBlock, EXPANSION) if options.bottleneck else (BasicBlock, 1)
        for count, channels, stride in zip(options.blocks, options.channels, options.strides, strict=True):
            for index in range(count):
                self.blocks.append(block(width, channels * expansion, stride if index == 0 else (1, 1)))
                width = channels * expansion
        for frequency_stride, _ in (options.stem_stride, *options.strides):
            num_bins = -(-num_bins // frequency_stride)
        self.output_size = options.output_size or width * num_bins
        self.projection = TdnnLayer(width * num_bins, options.output_size) if options.output_size else nn.Identity()

    def forward(self, x: Tensor, lengths: Lengths) -> tuple[Tensor, Lengths]:
        x, lengths = self.stem(x[:, None], lengths).relu_(), strided(lengths, self.stem_time_stride)
        for block in self.blocks:
            x, lengths = block(x, lengths)
        return self.projection(x.flatten(1, 2)), lengths
