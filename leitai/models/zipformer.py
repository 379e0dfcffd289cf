"""The Zipformer (Yao et al., 2024, section 3.1): stacks of layers, of which the middle ones run at low frame rates."""

from typing import ClassVar, Literal, Self

import torch
import torch.nn.functional as F
from pydantic import Field, PositiveFloat, PositiveInt, model_validator
from torch import Tensor, nn

from leitai.config import Section
from leitai.models.attention import Dropout, hiding, nearness
from leitai.models.layers import Lengths, strided, valid_frames
from leitai.models.subsampling import Normalizing
from leitai.models.zipformer_layer import (
    BiasNorm,
    Bypass,
    ZipformerLayer,
    before_swoosh,
    offset_features,
    swoosh_l,
    swoosh_r,
)

Stacks = tuple[PositiveInt, ...]


class ZipformerConfig(Section):
    causal: ClassVar[bool] = False

    name: Literal["zipformer"] = "zipformer"
    strides: Stacks = (1, 2, 4, 8, 4, 2)
    layers: Stacks = (2, 2, 3, 4, 3, 2)
    sizes: Stacks = (192, 256, 384, 512, 384, 256)
    feed_forward: Stacks = (512, 768, 1024, 1536, 1024, 768)
    heads: Stacks = (4, 4, 4, 8, 4, 4)
    kernels: Stacks = (31, 31, 15, 15, 15, 31)
    query_size: PositiveInt = 32
    value_size: PositiveInt = 12
    subsampling_channels: int = Field(default=128, ge=8)
    prefer_near: bool = False
    branch_scale: PositiveFloat = 0.1
    dropout: float = Field(default=0.1, ge=0, le=0.9)

    @model_validator(mode="after")
    def _one_value_a_stack(self) -> Self:
        lists = (self.layers, self.sizes, self.feed_forward, self.heads, self.kernels)
        if not self.strides or any(len(values) != len(self.strides) for values in lists):
            raise ValueError("strides, layers, sizes, feed_forward, heads and kernels need one value for each stack")
        if any(kernel % 2 == 0 for kernel in self.kernels) or min(self.sizes + self.feed_forward) < 2:
            raise ValueError("kernels must be odd, and sizes and feed_forward at least 2")
        return self

    @property
    def size(self) -> int:
        return max(self.sizes)

    @property
    def blocks(self) -> int:
        return len(self.strides)

    def build(self, bins: int) -> "Zipformer":
        return Zipformer(self, bins)


class Embedding(Normalizing):
    """Three convolutions and a ConvNeXt layer: (batch, frames, bins) -> (batch, (frames - 5) // 2, size)."""

    def __init__(self, bins: int, channels: int, size: int) -> None:
        super().__init__(bins)
        first, second = max(channels // 16, 8), max(channels // 4, 8)
        shapes = ((1, first, 1), (first, second, 2), (second, channels, 1))
        self.convolutions = nn.ModuleList(
            before_swoosh(nn.Conv2d(a, b, 3, (stride, 2), (0, 1))) for a, b, stride in shapes
        )
        self.depthwise = nn.Conv2d(channels, channels, 7, padding=3, groups=channels)
        self.expand, self.contract = before_swoosh(nn.Linear(channels, 3 * channels)), nn.Linear(3 * channels, channels)
        self.output, self.norm = nn.Linear(channels * -(-bins // 8), size), BiasNorm(size)

    def forward(self, features: Tensor, lengths: Lengths) -> tuple[Tensor, Lengths]:
        # With two frames more, the encoder ends with as many frames as the Conformer.
        maps = F.pad(self.normalized(features), (0, 0, 2, 0))[..., None].permute(0, 3, 1, 2)
        for convolution in self.convolutions:
            maps = swoosh_r(convolution(maps))
        maps, lengths = maps.permute(0, 2, 3, 1), None if lengths is None else (lengths - 5) // 2
        if (valid := valid_frames(maps, lengths)) is not None:
            maps = maps * valid[..., None, None]
        with torch.autocast("cpu", enabled=False):  # as in Depthwise
            mixed = self.depthwise(maps.float().permute(0, 3, 1, 2)).permute(0, 2, 3, 1)
        maps = maps + self.contract(swoosh_l(self.expand(mixed)))
        return self.norm(self.output(maps.flatten(2))), lengths


class Downsampling(nn.Module):
    """A learnt average of each `stride` frames. An item's last frame stands in for those that it lacks."""

    def __init__(self, stride: int) -> None:
        super().__init__()
        self.stride, self.odds = stride, nn.Parameter(torch.zeros(stride))

    def forward(self, frames: Tensor, lengths: Lengths) -> Tensor:
        batch, time, size = frames.shape
        places = torch.arange((time + self.stride - 1) // self.stride * self.stride, device=frames.device)
        last = torch.full((batch,), time - 1, device=frames.device) if lengths is None else lengths - 1
        rows = torch.minimum(places, last[:, None]) + torch.arange(batch, device=frames.device)[:, None] * time
        groups = frames.flatten(0, 1).index_select(0, rows.flatten()).reshape(batch, -1, self.stride, size)
        return (groups * self.odds.softmax(dim=0)[:, None].to(frames.dtype)).sum(dim=2)


class Stack(nn.Module):
    def __init__(self, config: ZipformerConfig, index: int) -> None:
        super().__init__()
        self.size, self.stride = config.sizes[index], config.strides[index]
        self.near_heads = config.heads[index] * config.prefer_near
        feed_forward, heads, kernel = config.feed_forward[index], config.heads[index], config.kernels[index]
        layers = [
            ZipformerLayer(self.size, feed_forward, heads, kernel, config.query_size, config.value_size, config.dropout)
            for _ in range(config.layers[index])
        ]
        for layer in layers:
            layer.scale_branches(config.branch_scale)
        self.layers = nn.ModuleList(layers)
        if self.stride > 1:
            self.downsampling, self.bypass = Downsampling(self.stride), Bypass(self.size)

    def forward(self, frames: Tensor, lengths: Lengths) -> Tensor:
        x = self.downsampling(frames, lengths) if self.stride > 1 else frames
        valid, offsets = valid_frames(x, strided(lengths, self.stride)), offset_features(x)
        bias = None if valid is None else hiding(~valid)[:, None, None]
        if self.near_heads:
            times = torch.arange(x.shape[1], device=x.device)
            bias = nearness(times, times, self.near_heads) + (0 if bias is None else bias)
        for layer in self.layers:
            x = layer(x, offsets, bias, valid)
        if self.stride == 1:
            return x
        repeated = x[:, :, None].expand(-1, -1, self.stride, -1).flatten(1, 2)
        return self.bypass(frames, repeated[:, : frames.shape[1]])


class Zipformer(nn.Module):
    def __init__(self, config: ZipformerConfig, bins: int) -> None:
        super().__init__()
        self.config, self.dropout = config, Dropout(config.dropout)
        self.subsampling = Embedding(bins, config.subsampling_channels, config.sizes[0])
        self.stacks = nn.ModuleList(Stack(config, index) for index in range(config.blocks))
        self.downsampling = Downsampling(2)

    def forward(
        self, features: Tensor, lengths: Lengths = None, chunk: int = 0, left_chunks: int | None = None
    ) -> tuple[Tensor, list[Tensor]]:
        """As `BlockEncoder`, with a stack for a block. It does not stream, so chunks change nothing."""
        frames, lengths = self.subsampling(features, lengths)
        frames, sizes, outputs = self.dropout(frames), self.config.sizes, []
        # A stack's input is cut or padded with zeros to its size. An output channel comes from the last stack with it.
        latest = F.pad(frames, (0, self.config.size - sizes[0]))
        for stack, before, size in zip(self.stacks, (sizes[0], *sizes), sizes, strict=False):
            frames = stack(frames[..., :size] if size <= before else F.pad(frames, (0, size - before)), lengths)
            latest = torch.cat([frames, latest[..., size:]], dim=2) if size < self.config.size else frames
            outputs.append(self.downsampling(latest, lengths))
        return outputs[-1], outputs
