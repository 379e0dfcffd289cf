"""The CCF AATC 2025 baseline, after MaskSR (Li et al., 2024): it guesses a codec's hidden tokens for clean speech."""

from typing import Self

import torch
from pydantic import PositiveInt, model_validator
from torch import Tensor, nn

from leitai.config import Section
from leitai.runtime.token_restorer import FRAME

ROTARY_BASE = 10000
LOGIT_SCALE = 8


class GeneratorConfig(Section):
    size: PositiveInt = 512
    heads: PositiveInt = 16
    encoder_blocks: PositiveInt = 4
    token_blocks: PositiveInt = 6

    @model_validator(mode="after")
    def _heads_divide_the_size(self) -> Self:
        if self.size % (2 * self.heads):
            raise ValueError("size must be a multiple of twice the heads")
        return self


class Attention(nn.Module):
    """Queries and keys have unit length and rotary positions. One learnt key lets a frame attend to nothing."""

    def __init__(self, size: int, heads: int) -> None:
        super().__init__()
        self.heads, self.width = heads, size // heads
        self.norm = nn.LayerNorm(size, bias=False)
        self.project, self.out = nn.Linear(size, 3 * size, bias=False), nn.Linear(size, size, bias=False)
        self.nothing = nn.Parameter(torch.randn(2, 1, heads, 1, self.width))
        self.gains = nn.Parameter(torch.ones(2, self.width))

    def forward(self, x: Tensor) -> Tensor:
        query, key, value = self.project(self.norm(x)).unflatten(2, (3, self.heads, -1)).permute(2, 0, 3, 1, 4)
        extra = self.nothing.expand(-1, len(x), -1, -1, -1).to(value.dtype)
        key, value = torch.cat([extra[0], self._rotated(key)], dim=2), torch.cat([extra[1], value], dim=2)
        query = nn.functional.normalize(self._rotated(query), dim=-1) * self.gains[0]
        key = nn.functional.normalize(key, dim=-1) * self.gains[1]
        heard = nn.functional.scaled_dot_product_attention(query, key, value.to(key.dtype), scale=LOGIT_SCALE)
        return self.out(heard.transpose(1, 2).flatten(2))

    def _rotated(self, x: Tensor) -> Tensor:
        speeds = ROTARY_BASE ** -(torch.arange(0, self.width, 2, device=x.device) / self.width)
        angles = torch.arange(x.shape[2], device=x.device)[:, None] * speeds
        (a, b), cosine, sine = x.chunk(2, dim=-1), angles.cos(), angles.sin()
        return torch.cat([a * cosine - b * sine, a * sine + b * cosine], dim=-1)


class Block(nn.Module):
    def __init__(self, config: GeneratorConfig) -> None:
        super().__init__()
        size, inner = config.size, config.size * 8 // 3
        self.attention = Attention(size, config.heads)
        self.widen = nn.Sequential(nn.LayerNorm(size, bias=False), nn.Linear(size, 2 * inner, bias=False))
        self.narrow = nn.Sequential(nn.LayerNorm(inner, bias=False), nn.Linear(inner, size, bias=False))

    def forward(self, x: Tensor) -> Tensor:
        x = x + self.attention(x)
        values, gates = self.widen(x).chunk(2, dim=-1)
        return x + self.narrow(values * nn.functional.gelu(gates))


def transformer(config: GeneratorConfig, blocks: int) -> nn.Sequential:
    return nn.Sequential(*(Block(config) for _ in range(blocks)), nn.LayerNorm(config.size, bias=False))


class TokenModel(nn.Module):
    def __init__(self, config: GeneratorConfig, codebooks: int, codes: int) -> None:
        super().__init__()
        self.embeddings = nn.ModuleList(nn.Embedding(codes + 1, config.size) for _ in range(codebooks))
        self.blocks = transformer(config, config.token_blocks)
        self.heads = nn.ModuleList(nn.Linear(config.size, codes, bias=False) for _ in range(codebooks))
        for table in self.embeddings.parameters():
            nn.init.normal_(table, std=codebooks**-0.5)

    def forward(self, tokens: Tensor, encoded: Tensor) -> Tensor:
        """(batch, codebooks, frames), where the last code is the mask -> (batch, codebooks, frames, codes)."""
        x = self.blocks(encoded + sum(table(tokens[:, index]) for index, table in enumerate(self.embeddings)))
        return torch.stack([head(x) for head in self.heads], dim=1)


class TokenGenerator(nn.Module):
    def __init__(self, config: GeneratorConfig, codebooks: int, codes: int) -> None:
        super().__init__()
        size = config.size
        self.encoder = nn.Sequential(
            nn.Linear(FRAME + 2, 2 * size),
            nn.ReLU(),
            nn.Linear(2 * size, size),
            transformer(config, config.encoder_blocks),
        )
        self.unconditioned = nn.Parameter(torch.randn(size))
        self.tokens = TokenModel(config, codebooks, codes)
