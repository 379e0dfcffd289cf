"""What the Conformer and the Branchformers share: as in U2++ (Wu et al., 2021), they attend in chunks and stream."""

from collections.abc import Callable
from typing import NamedTuple, Protocol, Self, cast

import torch
from pydantic import Field, PositiveInt, model_validator
from torch import Tensor, nn

from leitai.config import Section
from leitai.models.attention import Dropout, attend, hiding, nearness, sinusoids, split_heads
from leitai.models.subsampling import Subsampling, subsampled


class BlocksConfig(Section):
    name: str
    size: PositiveInt = 256
    heads: PositiveInt = 4
    blocks: PositiveInt = 12
    kernel: int = Field(default=8, ge=2)
    causal: bool = True
    subsampling_channels: PositiveInt | None = None
    prefer_near: bool = False
    dropout: float = Field(default=0.1, ge=0, le=0.9)
    attention_dropout: float = Field(default=0.1, ge=0, le=0.9)

    @model_validator(mode="after")
    def _sizes_fit(self) -> Self:
        if self.size % self.heads or self.size % 2:
            raise ValueError(f"size {self.size} must be even and a multiple of heads, {self.heads}")
        if not self.causal and self.kernel % 2 == 0:
            raise ValueError("a convolution that is not causal needs an odd kernel")
        return self


class Cache(NamedTuple):
    """What a block keeps of earlier chunks. For a whole encoder, each tensor has the blocks as a first axis more."""

    keys: Tensor  # (batch, heads, time, size / heads)
    values: Tensor  # the same
    key_scores: Tensor  # (batch, heads, time, 1)
    gated: Tensor  # (batch, kernel - 1, channels): what the convolutions heard last


class Block(Protocol):
    def __call__(
        self, frames: Tensor, positions: Tensor, bias: Tensor | None, valid: Tensor | None, past: Cache | None
    ) -> tuple[Tensor, Cache]: ...

    def before_start(self) -> Tensor:
        """The cache's `gated` at the start of an utterance."""


class SelfAttention(nn.Module):
    """The score of query i on key j is (q + u)·k + (q + v)·p, where p comes from j's own position: there is no shift.

    That equals (q + u)·(k + p) + (v - u)·p, which takes one large product and not two.
    """

    def __init__(self, config: BlocksConfig) -> None:
        super().__init__()
        self.size, self.heads = size, heads = config.size, config.heads
        self.norm, self.project, self.output = nn.LayerNorm(size), nn.Linear(size, 3 * size), nn.Linear(size, size)
        self.position = nn.Linear(size, size, bias=False)
        self.u, self.v = (nn.Parameter(torch.zeros(heads, size // heads)) for _ in "uv")
        self.weight_dropout, self.dropout = Dropout(config.attention_dropout), Dropout(config.dropout)

    def forward(
        self, frames: Tensor, positions: Tensor, bias: Tensor | None, past: tuple[Tensor, ...]
    ) -> tuple[Tensor, tuple[Tensor, ...]]:
        projected = (*self.project(self.norm(frames)).split(self.size, dim=2), self.position(positions))
        queries, keys, values, places = (split_heads(each, self.heads, self.size) for each in projected)
        scale = (self.size // self.heads) ** -0.5
        seen: tuple[Tensor, ...] = (keys + places, values, places @ ((self.v - self.u) * scale)[:, :, None])
        if past:
            seen = tuple(torch.cat(pair, dim=2) for pair in zip(past, seen, strict=True))
        key_scores = seen[2].transpose(2, 3)
        queries = (queries + self.u[:, None].to(queries.dtype)) * scale
        bias = key_scores if bias is None else bias.to(key_scores.dtype) + key_scores
        return self.dropout(self.output(attend(queries, seen[0], seen[1], bias, self.weight_dropout))), seen


class Depthwise(nn.Conv2d):
    """A convolution over time, of each channel alone."""

    def __init__(self, channels: int, kernel: int, causal: bool = False) -> None:
        super().__init__(channels, channels, (1, kernel), padding=(0, 0 if causal else kernel // 2), groups=channels)
        self.causal, self.reach = causal, kernel - 1

    def silence(self) -> Tensor:
        return self.weight.new_zeros(1, self.reach, self.in_channels)

    def mix(self, frames: Tensor, valid: Tensor | None, past: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """(batch, time, channels) -> the same, and the next call's `past`, which only a causal one reads."""
        if self.causal:
            past = self.silence() if past is None else past
            frames = torch.cat([past.to(frames.dtype).expand(frames.shape[0], -1, -1), frames], dim=1)
        elif valid is not None:
            frames = frames * valid[..., None]
        with torch.autocast("cpu", enabled=False):  # in bf16, oneDNN never returns from some narrow shapes
            maps = self(frames.float()[:, None].permute(0, 3, 1, 2))
        return maps.permute(0, 2, 3, 1).flatten(1, 2).to(frames.dtype), frames[:, -self.reach :]


class BlockEncoder(nn.Module):
    def __init__(self, config: BlocksConfig, bins: int, block: Callable[[], nn.Module]) -> None:
        super().__init__()
        self.config = config
        self.subsampling = Subsampling(bins, config.subsampling_channels or config.size, config.size)
        self.blocks = nn.ModuleList(block() for _ in range(config.blocks))
        self.norm, self.dropout = nn.LayerNorm(config.size), Dropout(config.dropout)

    def forward(
        self, features: Tensor, lengths: Tensor | None = None, chunk: int = 0, left_chunks: int | None = None
    ) -> tuple[Tensor, list[Tensor]]:
        """(batch, frames, bins) -> (batch, time, size), and the same after each block.

        With a `chunk`, a frame attends to its own chunk of so many frames, and to `left_chunks` before it, or all.
        """
        frames = self.dropout(self.subsampling(features))
        times = torch.arange(frames.shape[1], device=frames.device)
        valid = None if lengths is None else times < subsampled(lengths)[:, None]
        biases = self._nearness(times, times) + ([] if valid is None else [hiding(~valid)[:, None, None]])
        if chunk:
            behind = times[:, None] // chunk - times // chunk
            biases.append(hiding((behind < 0) | (behind > (len(times) if left_chunks is None else left_chunks))))
        bias = sum(biases[1:], biases[0]) if biases else None
        positions, layers = self.dropout(sinusoids(times, self.config.size))[None], []
        for block in self.blocks:
            frames, _ = block(frames, positions, bias, valid, None)
            layers.append(frames)
        return self.norm(frames), layers

    def stream(self, features: Tensor, offset: Tensor, past: Cache) -> tuple[Tensor, Cache]:
        """One chunk of one utterance, whose first output frame is number `offset`."""
        frames = self.subsampling(features)
        times = torch.arange(frames.shape[1]) + offset
        earlier = torch.arange(past.keys.shape[3]) + (offset - past.keys.shape[3])
        bias = next(iter(self._nearness(times, torch.cat([earlier, times]))), None)
        positions, caches = sinusoids(times, self.config.size)[None], []
        for index, block in enumerate(self.blocks):
            frames, cache = block(frames, positions, bias, None, Cache(*(tensor[index] for tensor in past)))
            caches.append(cache)
        return self.norm(frames), Cache(*(torch.stack(tensors) for tensors in zip(*caches, strict=True)))

    def empty_cache(self) -> Cache:
        config = self.config
        keys = torch.zeros(config.blocks, 1, config.heads, 0, config.size // config.heads)
        starts = [cast(Block, block).before_start() for block in self.blocks]
        return Cache(keys, keys.clone(), keys[..., :1].clone(), torch.stack(starts).detach())

    def _nearness(self, queries: Tensor, keys: Tensor) -> list[Tensor]:
        return [nearness(queries, keys, self.config.heads)] if self.config.prefer_near else []
