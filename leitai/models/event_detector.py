"""A Conformer that scores each frame for each kind of event, and pools the scores over a clip."""

from typing import Literal

import torch
from pydantic import Field, NonNegativeInt, PositiveInt
from torch import Tensor, nn

from leitai.config import Section
from leitai.models.attention import Dropout, hiding
from leitai.models.conformer import Conformer, ConformerConfig, subsampled
from leitai.models.layers import Lstm
from leitai.models.recurrence import Recurrence
from leitai.runtime.frontend import Normalization

# Takes the untrained sum over a few seconds of frames to about the odds of an event.
PEAK_OFFSET = 6.0


class LstmConfig(Section):
    layers: NonNegativeInt = 0
    size: PositiveInt = 256


class DetectorConfig(Section):
    normalize: Normalization | None = None
    encoder: ConformerConfig = ConformerConfig()
    recurrence_channels: int | None = Field(default=None, ge=2)
    rnn: LstmConfig = LstmConfig()
    head_size: PositiveInt | None = None
    pooling: Literal["mean", "peak"] = "mean"
    dropout: float = Field(default=0.0, ge=0, le=0.9)


class EventDetector(nn.Module):
    def __init__(self, config: DetectorConfig, bins: int, kinds: int) -> None:
        super().__init__()
        self.pooling, size = config.pooling, config.encoder.size
        self.encoder, self.dropout = Conformer(config.encoder, bins), Dropout(config.dropout)
        self.recurrence = Recurrence(bins, config.recurrence_channels, size) if config.recurrence_channels else None
        self.rnn = Lstm(size, config.rnn.size, config.rnn.layers, bidirectional=True)
        size, inner = self.rnn.output_size, config.head_size
        self.heads = nn.ModuleList(
            [nn.Sequential(nn.Linear(size, inner), nn.ReLU(), nn.Linear(inner, 1)) for _ in range(kinds)]
            if inner
            else [nn.Linear(size, kinds)]
        )

    def forward(self, features: Tensor, lengths: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """(batch, frames, bins) -> logits for the clip, (batch, kinds), and for each frame, (batch, time, kinds)."""
        return self.classify(self.encode(features, lengths), lengths)

    def encode(self, features: Tensor, lengths: Tensor | None) -> Tensor:
        frames, _ = self.encoder(features, lengths)
        if self.recurrence:
            repeats = self.recurrence(self.encoder.subsampling.normalized(features), lengths)
            frames = frames + repeats[:, : frames.shape[1]]
        return self.rnn(frames.transpose(1, 2), None if lengths is None else subsampled(lengths)).transpose(1, 2)

    def classify(self, frames: Tensor, lengths: Tensor | None) -> tuple[Tensor, Tensor]:
        frames = self.dropout(frames)
        logits = torch.cat([head(frames) for head in self.heads], dim=2).float()
        if self.pooling == "peak":
            return peak_pooled(logits, lengths), logits - PEAK_OFFSET
        valid = _valid(logits, lengths)
        return (logits * valid).sum(dim=1) / valid.sum(dim=1), logits


def peak_pooled(logits: Tensor, lengths: Tensor | None) -> Tensor:
    """An event is no less there for a long clip around it, so the frames' odds are added and not averaged."""
    return (logits + hiding(~_valid(logits, lengths))).logsumexp(dim=1) - PEAK_OFFSET


def _valid(logits: Tensor, lengths: Tensor | None) -> Tensor:
    if lengths is None:
        return torch.ones_like(logits[..., :1], dtype=torch.bool)
    return torch.arange(logits.shape[1], device=logits.device)[:, None] < subsampled(lengths)[:, None, None]
