"""The Transformer decoder, which reads the text so far and the encoder's frames."""

import torch.nn.functional as F
from pydantic import Field, NonNegativeInt, PositiveInt
from torch import Tensor, nn

from leitai.config import Section
from leitai.models.attention import Attention, Dropout, FeedForward, sinusoids
from leitai.models.unit_table import UnitTable


class DecoderConfig(Section):
    heads: PositiveInt = 4
    feed_forward: PositiveInt = 2048
    left_blocks: NonNegativeInt = 3  # with 0, there is no decoder
    right_blocks: NonNegativeInt = 3
    dropout: float = Field(default=0.1, ge=0, le=0.9)

    @property
    def depths(self) -> dict[str, int]:
        """Of the decoders that there are."""
        both = {"left": self.left_blocks, "right": self.right_blocks}
        return {side: blocks for side, blocks in both.items() if blocks and self.left_blocks}


class Layer(nn.Module):
    def __init__(self, size: int, config: DecoderConfig) -> None:
        super().__init__()
        self.attention, self.listening = (Attention(size, config.heads, config.dropout) for _ in "12")
        self.after = FeedForward(size, config.feed_forward, F.relu, config.dropout)

    def forward(self, tokens: Tensor, bias: Tensor, memory: Tensor, memory_bias: Tensor | None) -> Tensor:
        tokens = tokens + self.attention(tokens, None, bias)
        tokens = tokens + self.listening(tokens, memory, memory_bias)
        return tokens + self.after(tokens)


class Decoder(nn.Module):
    def __init__(self, config: DecoderConfig, blocks: int, size: int, units: int, parts: Tensor | None) -> None:
        super().__init__()
        self.size, self.norm, self.dropout = size, nn.LayerNorm(size), Dropout(config.dropout)
        self.embedding, self.output = (UnitTable(units, size, output, parts) for output in (False, True))
        self.blocks = nn.ModuleList(Layer(size, config) for _ in range(blocks))

    def forward(
        self, units: Tensor, places: Tensor, bias: Tensor, memory: Tensor, memory_bias: Tensor | None
    ) -> Tensor:
        """(batch, tokens) -> (batch, tokens, size), for `output`. `bias`, (tokens, tokens), hides what comes later."""
        tokens = self.dropout(self.embedding.embed(units) * self.size**0.5 + sinusoids(places, self.size))
        for block in self.blocks:
            tokens = block(tokens, bias, memory, memory_bias)
        return self.norm(tokens)
