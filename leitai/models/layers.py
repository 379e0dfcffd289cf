"""Building blocks that respect padding."""

import torch
from torch import Tensor, nn

from leitai.runtime.frontend import ROOT_EXPONENT, Normalization

Lengths = Tensor | None


def frame_mask(x: Tensor, lengths: Tensor) -> Tensor:
    """True at real frames, shaped to broadcast over x, whose last axis is time."""
    mask = torch.arange(x.shape[-1], device=x.device) < lengths[:, None]
    return mask.view(x.shape[0], *[1] * (x.dim() - 2), -1)


def valid_frames(frames: Tensor, lengths: Lengths) -> Tensor | None:
    """Of (batch, time, ...) -> (batch, time), true at real frames."""
    return None if lengths is None else torch.arange(frames.shape[1], device=frames.device) < lengths[:, None]


def zero_padding(x: Tensor, lengths: Lengths) -> Tensor:
    """A convolution then sees past an item's end what it would see without a batch."""
    return x if lengths is None else x * frame_mask(x, lengths)


def strided(lengths: Lengths, stride: int) -> Lengths:
    return None if lengths is None else (lengths + stride - 1) // stride


def time_mean(x: Tensor, lengths: Lengths) -> Tensor:
    """(batch, channels, time) -> (batch, channels, 1)."""
    if lengths is None:
        return x.mean(dim=2, keepdim=True)
    return zero_padding(x, lengths).sum(dim=2, keepdim=True) / lengths[:, None, None]


def normalized(features: Tensor, mode: Normalization, lengths: Lengths = None) -> Tensor:
    """The front end's function of that name, for a batch (batch, time, bins). A change of level changes nothing."""
    x = features.transpose(1, 2)
    if mode == "root":
        compressed = (ROOT_EXPONENT * zero_padding(x, lengths)).exp()
        return ((compressed / time_mean(compressed, lengths) - 1) / ROOT_EXPONENT).transpose(1, 2)
    means = time_mean(x, lengths)
    return (x - (means if mode == "mean" else means.mean(dim=1, keepdim=True))).transpose(1, 2)


class TdnnLayer(nn.Module):
    def __init__(self, inputs: int, outputs: int, kernel: int = 1, dilation: int = 1, stride: int = 1) -> None:
        super().__init__()
        self.conv = nn.Conv1d(inputs, outputs, kernel, stride, dilation * (kernel // 2), dilation)
        self.norm = nn.BatchNorm1d(outputs)

    def forward(self, x: Tensor, lengths: Lengths = None) -> Tensor:
        """`lengths` may be left out where the kernel is one frame wide."""
        return self.norm(self.conv(zero_padding(x, lengths)).relu_())


class Conv2dLayer(nn.Module):
    """Convolution and batch normalisation over (batch, channels, frequency, time)."""

    def __init__(self, inputs: int, outputs: int, kernel: int = 3, stride: tuple[int, int] = (1, 1)) -> None:
        super().__init__()
        self.conv = nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, bias=False)
        self.norm = nn.BatchNorm2d(outputs)
        self.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def forward(self, x: Tensor, lengths: Lengths = None) -> Tensor:
        return self.norm(self.conv(zero_padding(x, lengths)))


class Lstm(nn.Module):
    """Stacked LSTMs. The backward direction reads each item from its own end, which is faster than packing."""

    def __init__(self, inputs: int, size: int, layers: int, bidirectional: bool) -> None:
        super().__init__()
        self.output_size = size * (1 + bidirectional) if layers else inputs
        widths = [inputs, *[self.output_size] * layers][:layers]
        self.forwards = nn.ModuleList(nn.LSTM(width, size) for width in widths)
        self.backwards = nn.ModuleList(nn.LSTM(width, size) for width in widths if bidirectional)

    def forward(self, x: Tensor, lengths: Lengths) -> Tensor:
        if not self.forwards:
            return x
        x = x.permute(2, 0, 1).float()
        with torch.autocast(x.device.type, enabled=False):  # not every CPU has a bf16 LSTM
            for index, layer in enumerate(self.forwards):
                outputs = [layer(x)[0]]
                if self.backwards:
                    outputs.append(_reversed(self.backwards[index](_reversed(x, lengths))[0], lengths))
                x = torch.cat(outputs, dim=2)
        return x.permute(1, 2, 0)


def _reversed(x: Tensor, lengths: Lengths) -> Tensor:
    """Reverse the real frames of (time, batch, channels)."""
    if lengths is None:
        return x.flip(0)
    order = (lengths - 1 - torch.arange(len(x), device=x.device)[:, None]) % len(x)
    return x.gather(0, order[:, :, None].expand_as(x))
