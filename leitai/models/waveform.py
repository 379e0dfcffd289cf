"""Front ends that make a map of time by bins from the waveform, inside the network."""

from typing import Annotated, Literal

import numpy as np
import torch
import torch.nn.functional as F
from pydantic import PositiveInt
from torch import Tensor, nn

from leitai.config import Section, by_name
from leitai.models.layers import Lengths, normalized, time_mean, zero_padding
from leitai.models.spectra import PowerSpectra
from leitai.runtime.frontend import Frontend, Normalization, mel_filters

# Of a power, where the waveform's is 1.
FLOOR = 1e-4


class MelConfig(Section):
    name: Literal["mel"] = "mel"

    def build(self, frontend: Frontend) -> nn.Module:
        return MelLayer(frontend)


class EnvNetConfig(Section):
    name: Literal["envnet"] = "envnet"
    filters: PositiveInt = 32
    kernels: tuple[PositiveInt, PositiveInt] = (64, 16)
    strides: tuple[PositiveInt, PositiveInt] = (2, 2)

    def build(self, frontend: Frontend) -> nn.Module:
        return EnvNet(self, frontend)


FrontConfig = Annotated[MelConfig | EnvNetConfig, by_name({"mel": MelConfig, "envnet": EnvNetConfig})]


class MelLayer(nn.Module):
    """Mel filters whose shapes are learnt, each within its own band."""

    triangles: Tensor

    def __init__(self, frontend: Frontend) -> None:
        super().__init__()
        self.spectra = PowerSpectra(frontend.frame_length, frontend.frame_shift, frontend.fft_size)
        self.register_buffer("triangles", torch.from_numpy(np.array(mel_filters(frontend))))
        self.log_gains = nn.Parameter(torch.zeros(self.triangles.numel()))  # flat, or Muon would take it for a layer

    def forward(self, samples: Tensor, lengths: Lengths) -> Tensor:
        with torch.autocast(samples.device.type, enabled=False):
            return self.spectra(samples) @ (self.triangles * self.log_gains.exp().view_as(self.triangles))


class EnvNet(nn.Module):
    """Two convolutions over the samples, and pooling. Their channels are the bins (Tokozume et al., 2018)."""

    def __init__(self, config: EnvNetConfig, frontend: Frontend) -> None:
        super().__init__()
        self.hop, self.shapes = frontend.frame_shift, list(zip(config.kernels, config.strides, strict=True))
        widths = (1, config.filters, frontend.num_bins)
        self.convolutions = nn.ModuleList(
            nn.Conv1d(widths[index], widths[index + 1], *shape, bias=False) for index, shape in enumerate(self.shapes)
        )
        self.norms = nn.ModuleList(nn.BatchNorm1d(width) for width in widths[1:])

    def forward(self, samples: Tensor, lengths: Lengths) -> Tensor:
        x, per_frame = samples[:, None], self.hop
        for convolution, norm, (kernel, stride) in zip(self.convolutions, self.norms, self.shapes, strict=True):
            x = zero_padding(x, None if lengths is None else lengths * per_frame)
            x, per_frame = norm(convolution(F.pad(x, (kernel // 2, (kernel - 1) // 2)))).relu_(), per_frame // stride
        return F.max_pool1d(x, per_frame).float().square().transpose(1, 2)


class WaveformEncoder(nn.Module):
    """An encoder over a front end. Its input has a frame's samples where others have the frame's bins."""

    def __init__(self, front: nn.Module, mode: Normalization, encoder: nn.Module, output_size: int) -> None:
        super().__init__()
        self.front, self.mode, self.encoder, self.output_size = front, mode, encoder, output_size

    def forward(self, rows: Tensor, lengths: Lengths) -> tuple[Tensor, Lengths]:
        level = time_mean(rows.square(), lengths).mean(dim=1, keepdim=True).clamp(min=1e-12).sqrt()
        powers = self.front(zero_padding(rows / level, lengths).transpose(1, 2).flatten(1), lengths)
        encoded: tuple[Tensor, Lengths] = self.encoder(
            normalized((powers + FLOOR).log(), self.mode, lengths).transpose(1, 2), lengths
        )
        return encoded
