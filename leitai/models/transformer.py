"""The Transformer's encoder (Vaswani et al., 2017), with absolute positions and a norm before each branch."""

from typing import ClassVar, Literal, Self

import torch
import torch.nn.functional as F
from pydantic import Field, PositiveInt, model_validator
from torch import Tensor, nn

from leitai.config import Section
from leitai.models.attention import Attention, Dropout, FeedForward, hiding, sinusoids
from leitai.models.subsampling import Subsampling, subsampled


class TransformerConfig(Section):
    causal: ClassVar[bool] = False

    name: Literal["transformer"] = "transformer"
    size: int = Field(default=512, ge=2, multiple_of=2)
    heads: PositiveInt = 8
    blocks: PositiveInt = 12
    feed_forward: PositiveInt = 2048
    subsampling_channels: PositiveInt | None = None
    dropout: float = Field(default=0.1, ge=0, le=0.9)

    @model_validator(mode="after")
    def _sizes_fit(self) -> Self:
        if self.size % self.heads:
            raise ValueError(f"size {self.size} must be a multiple of heads, {self.heads}")
        return self

    def build(self, bins: int) -> "Transformer":
        return Transformer(self, bins)


class TransformerBlock(nn.Module):
    def __init__(self, config: TransformerConfig) -> None:
        super().__init__()
        self.attention = Attention(config.size, config.heads, config.dropout)
        self.after = FeedForward(config.size, config.feed_forward, F.relu, config.dropout)

    def forward(self, frames: Tensor, bias: Tensor | None) -> Tensor:
        frames = frames + self.attention(frames, None, bias)
        return frames + self.after(frames)


class Transformer(nn.Module):
    def __init__(self, config: TransformerConfig, bins: int) -> None:
        super().__init__()
        self.config = config
        self.subsampling = Subsampling(bins, config.subsampling_channels or config.size, config.size)
        self.blocks = nn.ModuleList(TransformerBlock(config) for _ in range(config.blocks))
        self.norm, self.dropout = nn.LayerNorm(config.size), Dropout(config.dropout)

    def forward(
        self, features: Tensor, lengths: Tensor | None = None, chunk: int = 0, left_chunks: int | None = None
    ) -> tuple[Tensor, list[Tensor]]:
        """As `BlockEncoder`. It does not stream, so chunks change nothing."""
        frames = self.subsampling(features)
        times = torch.arange(frames.shape[1], device=frames.device)
        bias = None if lengths is None else hiding(times >= subsampled(lengths)[:, None])[:, None, None]
        frames, layers = self.dropout(frames + sinusoids(times, self.config.size)), []
        for block in self.blocks:
            frames = block(frames, bias)
            layers.append(frames)
        return self.norm(frames), layers
