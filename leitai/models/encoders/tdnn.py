"""The frame layers of the x-vector network (Snyder et al., 2018, table 1)."""

from pydantic import PositiveInt
from torch import Tensor, nn

from leitai.config import Section
from leitai.models.layers import Lengths, TdnnLayer, strided


class Options(Section):
    channels: PositiveInt = 512
    output_size: PositiveInt = 1500
    stride: PositiveInt = 1  # of the first layer; the paper has none


class Encoder(nn.Module):
    def __init__(self, num_bins: int, options: Options) -> None:
        super().__init__()
        width = options.channels
        self.stride, self.output_size = options.stride, options.output_size
        self.first = TdnnLayer(num_bins, width, kernel=5, stride=options.stride)
        self.dilated = nn.ModuleList(TdnnLayer(width, width, kernel=3, dilation=dilation) for dilation in (2, 3))
        self.pointwise = nn.Sequential(TdnnLayer(width, width), TdnnLayer(width, options.output_size))

    def forward(self, x: Tensor, lengths: Lengths) -> tuple[Tensor, Lengths]:
        x, lengths = self.first(x, lengths), strided(lengths, self.stride)
        for layer in self.dilated:
            x = layer(x, lengths)
        return self.pointwise(x), lengths
