"""A vector for each unit of text, as an embedding or as an output layer."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn


class UnitTable(nn.Module):
    """With `parts`, (units, n) of ids, a unit's vector is its own plus its parts', which it shares with other units.

    A character that was heard twice then profits from all that share its sounds. Part 0 stands for none.
    """

    parts: Tensor | None

    def __init__(self, units: int, size: int, output: bool, parts: Tensor | None = None) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.empty(units, size).uniform_(-(size**-0.5), size**-0.5))
        self.bias = nn.Parameter(torch.zeros(units)) if output else None
        self.register_buffer("parts", parts, persistent=False)
        self.shared = None if parts is None else nn.Parameter(torch.zeros(int(parts.max()) + 1, size))

    def matrix(self) -> Tensor:
        if self.parts is None or self.shared is None:
            return self.weight
        return self.weight + F.embedding_bag(self.parts, self.shared, mode="sum", padding_idx=0)

    def embed(self, units: Tensor) -> Tensor:
        return F.embedding(units, self.matrix())

    def forward(self, frames: Tensor) -> Tensor:
        return F.linear(frames, self.matrix(), self.bias)
