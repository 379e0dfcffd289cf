"""The Conformer's block (Gulati et al., 2020)."""

from typing import Literal

import torch
import torch.nn.functional as F
from pydantic import PositiveInt
from torch import Tensor, nn

from leitai.models.attention import Dropout, FeedForward
from leitai.models.blocks import BlockEncoder, BlocksConfig, Cache, Depthwise, SelfAttention


class ConformerConfig(BlocksConfig):
    name: Literal["conformer"] = "conformer"
    feed_forward: PositiveInt = 2048
    convolution_norm: Literal["layer", "batch"] = "layer"

    def build(self, bins: int) -> BlockEncoder:
        return BlockEncoder(self, bins, lambda: ConformerBlock(self))


class Convolution(nn.Module):
    def __init__(self, config: ConformerConfig) -> None:
        super().__init__()
        size = config.size
        self.norm, self.expand, self.output = nn.LayerNorm(size), nn.Linear(size, 2 * size), nn.Linear(size, size)
        self.depthwise = Depthwise(size, config.kernel, config.causal)
        self.inner_norm = nn.LayerNorm(size) if config.convolution_norm == "layer" else nn.BatchNorm1d(size)
        self.dropout = Dropout(config.dropout)

    def before_start(self) -> Tensor:
        """(1, kernel - 1, size). The zeros before an utterance pass through the first layer, which leaves its bias."""
        return F.glu(self.expand.bias).expand(1, self.depthwise.reach, -1)

    def forward(self, frames: Tensor, valid: Tensor | None, past: Tensor | None) -> tuple[Tensor, Tensor]:
        gated = F.glu(self.expand(self.norm(frames)))
        mixed, heard = self.depthwise.mix(gated, valid, self.before_start() if past is None else past)
        return self.dropout(self.output(F.silu(self._normed(mixed, valid)))), heard

    def _normed(self, frames: Tensor, valid: Tensor | None) -> Tensor:
        if isinstance(self.inner_norm, nn.LayerNorm):
            return self.inner_norm(frames)
        if self.training and valid is not None:  # padding stays out of the statistics
            return torch.zeros_like(frames).masked_scatter(valid[..., None], self.inner_norm(frames[valid]))
        return self.inner_norm(frames.transpose(1, 2)).transpose(1, 2)


class ConformerBlock(nn.Module):
    def __init__(self, config: ConformerConfig) -> None:
        super().__init__()
        self.before, self.after = (FeedForward(config.size, config.feed_forward, F.silu, config.dropout) for _ in "12")
        self.attention, self.convolution = SelfAttention(config), Convolution(config)
        self.norm = nn.LayerNorm(config.size)

    def before_start(self) -> Tensor:
        return self.convolution.before_start()

    def forward(
        self, frames: Tensor, positions: Tensor, bias: Tensor | None, valid: Tensor | None, past: Cache | None
    ) -> tuple[Tensor, Cache]:
        frames = frames.add(self.before(frames), alpha=0.5)
        attended, (keys, values, key_scores) = self.attention(frames, positions, bias, past[:3] if past else ())
        frames = frames + attended
        mixed, gated = self.convolution(frames, valid, past.gated if past else None)
        frames = frames + mixed
        return self.norm(frames.add(self.after(frames), alpha=0.5)), Cache(keys, values, key_scores, gated)
