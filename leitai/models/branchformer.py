"""Blocks with attention beside a gated MLP: Branchformer (Peng et al., 2022) and E-Branchformer (Kim et al., 2022)."""

from typing import Literal

import torch
import torch.nn.functional as F
from pydantic import Field, PositiveInt
from torch import Tensor, nn

from leitai.models.attention import Dropout, FeedForward
from leitai.models.blocks import BlockEncoder, BlocksConfig, Cache, Depthwise, SelfAttention


class BranchformerConfig(BlocksConfig):
    name: Literal["branchformer"] = "branchformer"
    blocks: PositiveInt = 24
    kernel: int = Field(default=63, ge=2)
    gating: int = Field(default=2048, ge=2, multiple_of=2)

    def build(self, bins: int) -> BlockEncoder:
        return BlockEncoder(self, bins, lambda: BranchformerBlock(self))


class EBranchformerConfig(BlocksConfig):
    name: Literal["e_branchformer"] = "e_branchformer"
    heads: PositiveInt = 8
    blocks: PositiveInt = 17
    kernel: int = Field(default=31, ge=2)
    gating: int = Field(default=1024, ge=2, multiple_of=2)
    feed_forward: PositiveInt = 1024

    def build(self, bins: int) -> BlockEncoder:
        return BlockEncoder(self, bins, lambda: EBranchformerBlock(self))


class GatedMlp(nn.Module):
    """Half of the hidden units, convolved over time, multiply the other half."""

    def __init__(self, config: BranchformerConfig | EBranchformerConfig) -> None:
        super().__init__()
        self.half_size = half = config.gating // 2
        self.norm, self.gate_norm = nn.LayerNorm(config.size), nn.LayerNorm(half)
        self.expand, self.output = nn.Linear(config.size, 2 * half), nn.Linear(half, config.size)
        self.depthwise, self.dropout = Depthwise(half, config.kernel, config.causal), Dropout(config.dropout)
        # The gate starts open, which leaves a plain feed-forward layer (Liu et al., 2021).
        nn.init.normal_(self.depthwise.weight, std=0.02)
        nn.init.ones_(self.depthwise.get_parameter("bias"))

    def forward(self, frames: Tensor, valid: Tensor | None, past: Tensor | None) -> tuple[Tensor, Tensor]:
        values, gates = F.gelu(self.expand(self.norm(frames))).split(self.half_size, dim=2)
        gates, heard = self.depthwise.mix(self.gate_norm(gates), valid, past)
        return self.dropout(self.output(self.dropout(values * gates))), heard


class BranchformerBlock(nn.Module):
    def __init__(self, config: BranchformerConfig | EBranchformerConfig) -> None:
        super().__init__()
        self.attention, self.mlp, self.dropout = SelfAttention(config), GatedMlp(config), Dropout(config.dropout)
        self.merge, self.norm = nn.Linear(2 * config.size, config.size), nn.LayerNorm(config.size)

    def before_start(self) -> Tensor:
        return self.mlp.depthwise.silence()

    def forward(
        self, frames: Tensor, positions: Tensor, bias: Tensor | None, valid: Tensor | None, past: Cache | None
    ) -> tuple[Tensor, Cache]:
        both, cache = self.branches(frames, positions, bias, valid, past)
        return self.norm(frames + self.dropout(self.merge(both))), cache

    def branches(
        self, frames: Tensor, positions: Tensor, bias: Tensor | None, valid: Tensor | None, past: Cache | None
    ) -> tuple[Tensor, Cache]:
        attended, (keys, values, key_scores) = self.attention(frames, positions, bias, past[:3] if past else ())
        mixed, heard = self.mlp(frames, valid, past.gated[..., : self.mlp.half_size] if past else None)
        return torch.cat([attended, mixed], dim=2), Cache(keys, values, key_scores, heard)


class EBranchformerBlock(BranchformerBlock):
    """It adds two half-weight feed-forward layers, and a convolution to the merge."""

    def __init__(self, config: EBranchformerConfig) -> None:
        super().__init__(config)
        self.before, self.after = (FeedForward(config.size, config.feed_forward, F.silu, config.dropout) for _ in "12")
        self.depthwise = Depthwise(2 * config.size, config.kernel, config.causal)

    def before_start(self) -> Tensor:
        return torch.cat([super().before_start(), self.depthwise.silence()], dim=2)

    def forward(
        self, frames: Tensor, positions: Tensor, bias: Tensor | None, valid: Tensor | None, past: Cache | None
    ) -> tuple[Tensor, Cache]:
        frames = frames.add(self.before(frames), alpha=0.5)
        both, cache = self.branches(frames, positions, bias, valid, past)
        mixed, heard = self.depthwise.mix(both, valid, past.gated[..., self.mlp.half_size :] if past else None)
        frames = frames + self.dropout(self.merge(both + mixed))
        cache = cache._replace(gated=torch.cat([cache.gated, heard], dim=2))
        return self.norm(frames.add(self.after(frames), alpha=0.5)), cache
