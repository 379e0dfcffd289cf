"""A Zipformer layer (Yao et al., 2024, sections 3.2 to 3.4). Its attention weights serve three modules."""

import math
from typing import TypeVar

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from leitai.models.attention import Dropout, split_heads
from leitai.models.blocks import Depthwise

Layer = TypeVar("Layer", bound=nn.Linear | nn.Conv2d)

POSITION_QUERY, POSITION_FEATURES = 4, 48
# Offsets of about this many frames are told apart best. Far ones look alike, so no length is new to the network.
NEAR_FRAMES = 8
LEAST_BYPASS_WEIGHT = 0.2
# Near zero a Swoosh is almost a line, and a flat one. What feeds it starts wide enough to reach the bend.
SWOOSH_GAIN = 2.5


def swoosh_r(x: Tensor) -> Tensor:
    return F.softplus(x - 1).sub(x, alpha=0.08) - 0.313261687


def swoosh_l(x: Tensor) -> Tensor:
    return F.softplus(x - 4).sub(x, alpha=0.08) - 0.035


class BiasNorm(nn.Module):
    """x / RMS(x - b) · exp(γ), equation 2. Unlike a layer norm, it lets some of a frame's length through."""

    def __init__(self, size: int) -> None:
        super().__init__()
        self.bias, self.log_scale = nn.Parameter(torch.zeros(size)), nn.Parameter(torch.zeros(1))

    def forward(self, x: Tensor) -> Tensor:
        power = (x - self.bias).square().mean(dim=2, keepdim=True)
        return x * ((power + 1e-8).rsqrt() * self.log_scale.exp()).to(x.dtype)


class Bypass(nn.Module):
    """Each channel learns how much of a module's output replaces its input."""

    def __init__(self, size: int) -> None:
        super().__init__()
        self.odds = nn.Parameter(torch.ones(size))

    def forward(self, before: Tensor, after: Tensor) -> Tensor:
        weight = LEAST_BYPASS_WEIGHT + (1 - LEAST_BYPASS_WEIGHT) * self.odds.sigmoid()
        return before + (after - before) * weight.to(before.dtype)


def before_swoosh(layer: Layer) -> Layer:
    nn.init.normal_(layer.weight, std=SWOOSH_GAIN / math.sqrt(layer.weight[0].numel()))
    return layer


def offset_features(frames: Tensor) -> Tensor:
    """Of (batch, time, size) -> (2 · time, features), for the offsets from -time to time - 1."""
    offsets = torch.arange(-frames.shape[1], frames.shape[1], device=frames.device).float()
    squeezed = (offsets.sign() * (offsets.abs() / NEAR_FRAMES + 1).log()).atan()
    angles = squeezed[:, None] * torch.arange(1, POSITION_FEATURES // 2 + 1, device=frames.device)
    return torch.cat([angles.sin(), angles.cos()], dim=1)


class AttentionWeights(nn.Module):
    def __init__(self, size: int, heads: int, query_size: int) -> None:
        super().__init__()
        self.heads, self.query_size = heads, query_size
        self.sizes = [heads * query_size, heads * query_size, heads * POSITION_QUERY]
        self.project = nn.Linear(size, sum(self.sizes))
        self.position = nn.Linear(POSITION_FEATURES, heads * POSITION_QUERY, bias=False)
        # Each head starts by asking the same of the offsets from every frame, so that they count from the first step.
        nn.init.constant_(self.project.bias[-self.sizes[2] :], 1)

    def forward(self, frames: Tensor, offsets: Tensor, bias: Tensor | None) -> Tensor:
        """-> (batch, heads, time, time)."""
        batch, time = frames.shape[0], frames.shape[1]
        parts = zip(self.project(frames).split(self.sizes, dim=2), self.sizes, strict=True)
        queries, keys, asking = (split_heads(part, self.heads, size) for part, size in parts)
        places = split_heads(self.position(offsets)[None], self.heads, self.sizes[2])
        # Read in rows that are one shorter, row i has the offset j - i in column j.
        by_offset = (asking @ places.transpose(2, 3)).flatten(2)[:, :, time:]
        by_key = by_offset.reshape(batch, self.heads, time, -1)[..., :time]
        scores = (queries / math.sqrt(self.query_size)) @ keys.transpose(2, 3) + by_key
        return (scores if bias is None else scores + bias.to(scores.dtype)).softmax(dim=3)


class Attention(nn.Module):
    def __init__(self, size: int, heads: int, value_size: int) -> None:
        super().__init__()
        self.heads, self.inner = heads, heads * value_size
        self.values, self.output = nn.Linear(size, self.inner), nn.Linear(self.inner, size)

    def forward(self, frames: Tensor, weights: Tensor) -> Tensor:
        values = split_heads(self.values(frames), self.heads, self.inner)
        return self.output((weights @ values).transpose(1, 2).flatten(2))


class NonlinearAttention(nn.Module):
    """linear(A ⊙ attention(tanh(B) ⊙ C)), by the first head's weights."""

    def __init__(self, size: int) -> None:
        super().__init__()
        self.inner = 3 * size // 4
        self.expand, self.output = nn.Linear(size, 3 * self.inner), nn.Linear(self.inner, size)

    def forward(self, frames: Tensor, weights: Tensor) -> Tensor:
        a, b, c = self.expand(frames).split(self.inner, dim=2)
        return self.output(a * (weights[:, 0] @ (b.tanh() * c)))


class FeedForward(nn.Module):
    def __init__(self, size: int, inner_size: int, dropout: float) -> None:
        super().__init__()
        self.expand, self.output = before_swoosh(nn.Linear(size, inner_size)), nn.Linear(inner_size, size)
        self.dropout = Dropout(dropout)

    def forward(self, frames: Tensor) -> Tensor:
        return self.output(self.dropout(swoosh_l(self.expand(frames))))


class Convolution(nn.Module):
    def __init__(self, size: int, kernel: int) -> None:
        super().__init__()
        self.expand, self.output = nn.Linear(size, 2 * size), nn.Linear(size, size)
        self.depthwise = before_swoosh(Depthwise(size, kernel))

    def forward(self, frames: Tensor, valid: Tensor | None) -> Tensor:
        return self.output(swoosh_r(self.depthwise.mix(F.glu(self.expand(frames)), valid)[0]))


class ZipformerLayer(nn.Module):
    def __init__(
        self, size: int, feed_forward: int, heads: int, kernel: int, query_size: int, value_size: int, dropout: float
    ) -> None:
        super().__init__()
        self.weights, self.nonlinear = AttentionWeights(size, heads, query_size), NonlinearAttention(size)
        self.attentions = nn.ModuleList(Attention(size, heads, value_size) for _ in range(2))
        self.convolutions = nn.ModuleList(Convolution(size, kernel) for _ in range(2))
        self.feed_forwards = nn.ModuleList(FeedForward(size, feed_forward * n // 4, dropout) for n in (3, 4, 5))
        self.middle, self.end, self.norm = Bypass(size), Bypass(size), BiasNorm(size)

    @torch.no_grad()
    def scale_branches(self, scale: float) -> None:
        """A branch has no norm at its input, so it starts small."""
        for name, parameter in self.named_parameters():
            if ".output." in name:
                parameter.mul_(scale)

    def forward(self, frames: Tensor, offsets: Tensor, bias: Tensor | None, valid: Tensor | None) -> Tensor:
        weights = self.weights(frames, offsets, bias)
        x = frames + self.feed_forwards[0](frames)
        x = x + self.nonlinear(x, weights)
        x = self.middle(frames, self._half(0, x, weights, valid))
        return self.end(frames, self.norm(self._half(1, x, weights, valid)))

    def _half(self, index: int, x: Tensor, weights: Tensor, valid: Tensor | None) -> Tensor:
        x = x + self.attentions[index](x, weights)
        x = x + self.convolutions[index](x, valid)
        return x + self.feed_forwards[index + 1](x)
