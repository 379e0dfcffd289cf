"""The Conformer encoder (Gulati et al., 2020) as U2++ has it (Wu et al., 2021): causal, and attending in chunks."""

from typing import Literal, NamedTuple, Self, TypeVar

import torch
import torch.nn.functional as F
from pydantic import Field, PositiveInt, model_validator
from torch import Tensor, nn

from leitai.config import Section
from leitai.models.attention import Dropout, FeedForward, attend, hiding, sinusoids, split_heads

Count = TypeVar("Count", int, Tensor)


class ConformerConfig(Section):
    name: Literal["conformer"] = "conformer"
    size: PositiveInt = 256
    heads: PositiveInt = 4
    feed_forward: PositiveInt = 2048
    blocks: PositiveInt = 12
    kernel: int = Field(default=8, ge=2)
    causal: bool = True
    convolution_norm: Literal["layer", "batch"] = "layer"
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
    gated: Tensor  # (batch, kernel - 1, size)


def subsampled(frames: Count) -> Count:
    return ((frames - 1) // 2 - 1) // 2


class Subsampling(nn.Module):
    """(batch, frames, bins) of raw log-mels -> (batch, about frames / 4, size)."""

    mean: Tensor
    inverse_deviation: Tensor

    def __init__(self, bins: int, channels: int, size: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(bins))
        self.register_buffer("inverse_deviation", torch.ones(bins))
        self.first, self.second = nn.Conv2d(1, channels, 3, stride=2), nn.Conv2d(channels, channels, 3, stride=2)
        self.output, self.channels = nn.Linear(channels * subsampled(bins), size), channels

    def normalize_by(self, mean: list[float], deviation: list[float]) -> None:
        self.mean, self.inverse_deviation = torch.tensor(mean), 1 / torch.tensor(deviation)

    def normalized(self, features: Tensor) -> Tensor:
        return (features - self.mean) * self.inverse_deviation

    def forward(self, features: Tensor) -> Tensor:
        # With the channels last in memory throughout, the large maps are never transposed: the weights are.
        maps = self.normalized(features)[..., None].permute(0, 3, 1, 2)
        maps = self.second(self.first(maps).relu_()).relu_().permute(0, 2, 3, 1).flatten(2)
        size = self.output.out_features
        weight = self.output.weight.view(size, self.channels, -1).transpose(1, 2).reshape(size, -1)
        return F.linear(maps, weight, self.output.bias) * size**0.5


class SelfAttention(nn.Module):
    """The score of query i on key j is (q + u)·k + (q + v)·p, where p comes from j's own position: there is no shift.

    That equals (q + u)·(k + p) + (v - u)·p, which takes one large product and not two.
    """

    def __init__(self, config: ConformerConfig) -> None:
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


class Convolution(nn.Module):
    def __init__(self, config: ConformerConfig) -> None:
        super().__init__()
        self.size, self.causal, self.reach = size, *_ = config.size, config.causal, config.kernel - 1
        self.norm, self.expand, self.output = nn.LayerNorm(size), nn.Linear(size, 2 * size), nn.Linear(size, size)
        padding = 0 if config.causal else self.reach // 2
        self.depthwise = nn.Conv2d(size, size, (1, config.kernel), padding=(0, padding), groups=size)
        self.inner_norm = nn.LayerNorm(size) if config.convolution_norm == "layer" else nn.BatchNorm1d(size)
        self.dropout = Dropout(config.dropout)

    def before_start(self) -> Tensor:
        """(1, kernel - 1, size). The zeros before an utterance pass through the first layer, which leaves its bias."""
        return F.glu(self.expand.bias).expand(1, self.reach, self.size)

    def forward(self, frames: Tensor, valid: Tensor | None, past: Tensor | None) -> tuple[Tensor, Tensor]:
        gated = F.glu(self.expand(self.norm(frames)))
        if self.causal:
            past = self.before_start().to(gated.dtype).expand(gated.shape[0], -1, -1) if past is None else past
            gated = torch.cat([past, gated], dim=1)
        elif valid is not None:
            gated = gated * valid[..., None]
        with torch.autocast("cpu", enabled=False):  # in bf16, oneDNN never returns from some narrow shapes
            maps = self.depthwise(gated.float()[:, None].permute(0, 3, 1, 2))
        mixed = maps.permute(0, 2, 3, 1).flatten(1, 2).to(gated.dtype)
        return self.dropout(self.output(F.silu(self._normed(mixed, valid)))), gated[:, -self.reach :]

    def _normed(self, frames: Tensor, valid: Tensor | None) -> Tensor:
        if isinstance(self.inner_norm, nn.LayerNorm):
            return self.inner_norm(frames)
        if self.training and valid is not None:  # padding stays out of the statistics
            return torch.zeros_like(frames).masked_scatter(valid[..., None], self.inner_norm(frames[valid]))
        return self.inner_norm(frames.transpose(1, 2)).transpose(1, 2)


class Block(nn.Module):
    def __init__(self, config: ConformerConfig) -> None:
        super().__init__()
        self.before, self.after = (FeedForward(config.size, config.feed_forward, F.silu, config.dropout) for _ in "12")
        self.attention, self.convolution = SelfAttention(config), Convolution(config)
        self.norm = nn.LayerNorm(config.size)

    def forward(
        self, frames: Tensor, positions: Tensor, bias: Tensor | None, valid: Tensor | None, past: Cache | None
    ) -> tuple[Tensor, Cache]:
        frames = frames.add(self.before(frames), alpha=0.5)
        attended, (keys, values, key_scores) = self.attention(frames, positions, bias, past[:3] if past else ())
        frames = frames + attended
        mixed, gated = self.convolution(frames, valid, past.gated if past else None)
        frames = frames + mixed
        return self.norm(frames.add(self.after(frames), alpha=0.5)), Cache(keys, values, key_scores, gated)


class Conformer(nn.Module):
    def __init__(self, config: ConformerConfig, bins: int) -> None:
        super().__init__()
        self.config = config
        self.subsampling = Subsampling(bins, config.subsampling_channels or config.size, config.size)
        self.blocks = nn.ModuleList(Block(config) for _ in range(config.blocks))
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
        starts = [module.before_start() for module in self.modules() if isinstance(module, Convolution)]
        return Cache(keys, keys.clone(), keys[..., :1].clone(), torch.stack(starts).detach())

    def _nearness(self, queries: Tensor, keys: Tensor) -> list[Tensor]:
        """A penalty on distance, steeper for each head (Press et al., 2022). Little data does not teach one."""
        if not self.config.prefer_near:
            return []
        slopes = torch.tensor([2 ** (-6 * (head + 1) / self.config.heads) for head in range(self.config.heads)])
        return [(queries[:, None] - keys).abs().float() * -slopes.to(keys.device)[:, None, None]]
