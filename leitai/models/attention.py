"""What the encoders and the decoder share (Vaswani et al., 2017)."""

import math
from collections.abc import Callable

import torch
import torch.nn.functional as F
from torch import Tensor, nn

# Added to the score of a key that is not to be seen. It is finite, so that a padded row yields no NaN.
HIDDEN = -1e9


class Dropout(nn.Module):
    """On the CPU, torch's draws a number for each element. This one cuts eight bytes from each draw."""

    def __init__(self, probability: float) -> None:
        super().__init__()
        self.dropped = round(256 * probability)

    def forward(self, values: Tensor) -> Tensor:
        if not (self.training and self.dropped):
            return values
        if values.device.type != "cpu":
            return F.dropout(values, self.dropped / 256)
        draws = torch.empty(values.numel() // 8 + 1, dtype=torch.int64).random_(-(2**63), None).view(torch.uint8)
        kept = draws[: values.numel()].clamp_(self.dropped - 1, self.dropped).sub_(self.dropped - 1)
        return values * kept.view(values.shape).to(values.dtype).mul_(256 / (256 - self.dropped))


class FeedForward(nn.Module):
    def __init__(self, size: int, inner_size: int, activation: Callable[[Tensor], Tensor], dropout: float) -> None:
        super().__init__()
        self.norm, self.activation, self.dropout = nn.LayerNorm(size), activation, Dropout(dropout)
        self.expand, self.output = nn.Linear(size, inner_size), nn.Linear(inner_size, size)

    def forward(self, frames: Tensor) -> Tensor:
        return self.dropout(self.output(self.dropout(self.activation(self.expand(self.norm(frames))))))


class Attention(nn.Module):
    def __init__(self, size: int, heads: int, dropout: float) -> None:
        super().__init__()
        self.size, self.heads, self.norm, self.dropout = size, heads, nn.LayerNorm(size), Dropout(dropout)
        self.query, self.project, self.output = nn.Linear(size, size), nn.Linear(size, 2 * size), nn.Linear(size, size)

    def forward(self, tokens: Tensor, memory: Tensor | None, bias: Tensor | None) -> Tensor:
        """Without a `memory`, the tokens attend to themselves."""
        normed = self.norm(tokens)
        queries = self.query(normed) * (self.size // self.heads) ** -0.5
        projected = (queries, *self.project(normed if memory is None else memory).split(self.size, dim=2))
        queries, keys, values = (split_heads(each, self.heads, self.size) for each in projected)
        return self.dropout(self.output(attend(queries, keys, values, bias, self.dropout)))


def sinusoids(positions: Tensor, size: int) -> Tensor:
    """(time,) -> (time, size). They are computed, not looked up, so no length is too long."""
    rates = torch.exp(torch.arange(0, size, 2, device=positions.device) * (-math.log(10000) / size))
    angles = positions[:, None].float() * rates
    return torch.stack([angles.sin(), angles.cos()], dim=2).flatten(1)


def split_heads(frames: Tensor, heads: int, size: int) -> Tensor:
    """(batch, time, size) -> (batch, heads, time, size / heads)."""
    return frames.reshape(frames.shape[0], -1, heads, size // heads).transpose(1, 2)


def attend(queries: Tensor, keys: Tensor, values: Tensor, bias: Tensor | None, dropout: Dropout) -> Tensor:
    """Scaled queries, keys and values, all split into heads -> (batch, time, size). `bias` is added to the scores."""
    if queries.is_cuda:
        return attend_fused(queries, keys, values, bias, dropout)
    scores = queries @ keys.transpose(2, 3)
    weights = (scores if bias is None else scores + bias.to(scores.dtype)).softmax(dim=3)
    return (dropout(weights) @ values).transpose(1, 2).flatten(2)


def attend_fused(queries: Tensor, keys: Tensor, values: Tensor, bias: Tensor | None, dropout: Dropout) -> Tensor:
    """The same in one kernel, which never stores the weights. On the CPU it has none for dropout, and is slower."""
    mask = None if bias is None else bias.to(queries.dtype)
    dropped = dropout.dropped / 256 * dropout.training
    return F.scaled_dot_product_attention(queries, keys, values, mask, dropped, scale=1).transpose(1, 2).flatten(2)


def nearness(queries: Tensor, keys: Tensor, heads: int) -> Tensor:
    """A penalty on distance, steeper for each head (Press et al., 2022). Little data does not teach one."""
    slopes = torch.tensor([2 ** (-6 * (head + 1) / heads) for head in range(heads)])
    return (queries[:, None] - keys).abs().float() * -slopes.to(keys.device)[:, None, None]


def hiding(hidden: Tensor) -> Tensor:
    """A mask, as a bias."""
    return hidden.float() * HIDDEN
