"""A transducer's head (Graves, 2012), whose predictor sees only the last two units (Ghodsi et al., 2020)."""

import torch
from pydantic import PositiveInt
from torch import Tensor, nn

from leitai.config import Section
from leitai.models.attention import Dropout
from leitai.models.unit_table import UnitTable
from leitai.recognition.network import TRANSDUCER_CONTEXT


class TransducerConfig(Section):
    size: PositiveInt = 512


class Transducer(nn.Module):
    def __init__(self, config: TransducerConfig, encoder_size: int, units: int, parts: Tensor | None) -> None:
        super().__init__()
        self.size = size = config.size
        self.embedding, self.output = (UnitTable(units, size, output, parts) for output in (False, True))
        self.places, self.dropout = nn.Parameter(torch.ones(TRANSDUCER_CONTEXT, size)), Dropout(0.1)
        self.from_frames, self.from_text = nn.Linear(encoder_size, size), nn.Linear(size, size)

    def predict(self, contexts: Tensor) -> Tensor:
        """(..., context) units, with blanks before a text's start -> (..., size)."""
        embedded = self.embedding.embed(contexts) * (self.places * self.size**0.5)
        return self.from_text(self.dropout(embedded.sum(dim=-2).relu()))

    def join(self, heard: Tensor, predicted: Tensor) -> Tensor:
        return self.output((heard + predicted).tanh())
