"""An LSTM over the frames."""

from pydantic import PositiveInt
from torch import Tensor, nn

from leitai.config import Section
from leitai.models.layers import Lengths, Lstm


class Options(Section):
    size: PositiveInt = 128
    layers: PositiveInt = 1
    bidirectional: bool = False


class Encoder(nn.Module):
    def __init__(self, num_bins: int, options: Options) -> None:
        super().__init__()
        self.lstm = Lstm(num_bins, options.size, options.layers, options.bidirectional)
        self.output_size = self.lstm.output_size

    def forward(self, x: Tensor, lengths: Lengths) -> tuple[Tensor, Lengths]:
        return self.lstm(x, lengths), lengths
