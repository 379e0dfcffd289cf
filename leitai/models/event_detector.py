"""An encoder that scores each frame for each kind of event, and pools the scores over a clip."""

from typing import Annotated, Literal, Self

import torch
from pydantic import Field, NonNegativeInt, PositiveInt, model_validator
from torch import Tensor, nn

from leitai.config import Section, by_name
from leitai.models.attention import Dropout, hiding
from leitai.models.blocks import BlockEncoder
from leitai.models.conformer import ConformerConfig
from leitai.models.layers import Lengths, Lstm, strided
from leitai.models.recurrence import Recurrence
from leitai.models.speech_encoders import SPEECH_ENCODERS, AnySpeechEncoder
from leitai.models.subsampling import Normalizing, subsampled
from leitai.models.transformer import Transformer
from leitai.models.whisper import WhisperConfig, WhisperEncoder
from leitai.models.zipformer import Zipformer
from leitai.runtime.frontend import Normalization

# Takes the untrained sum over a few seconds of frames to about the odds of an event.
PEAK_OFFSET = 6.0


class LstmConfig(Section):
    layers: NonNegativeInt = 0
    size: PositiveInt = 256


class DetectorConfig(Section):
    normalize: Normalization | None = None
    encoder: Annotated[AnySpeechEncoder | WhisperConfig, by_name({**SPEECH_ENCODERS, "whisper": WhisperConfig})] = (
        ConformerConfig()
    )
    recurrence_channels: int | None = Field(default=None, ge=2)
    rnn: LstmConfig = LstmConfig()
    head_size: PositiveInt | None = None
    pooling: Literal["mean", "peak"] = "mean"
    dropout: float = Field(default=0.0, ge=0, le=0.9)

    @model_validator(mode="after")
    def _parts_fit(self) -> Self:
        if self.recurrence_channels and isinstance(self.encoder, WhisperConfig):
            raise ValueError("the recurrence map is of filterbanks: with Whisper, set recurrence_channels to null")
        return self


class EventDetector(nn.Module):
    def __init__(self, config: DetectorConfig, bins: int, kinds: int, whisper: WhisperEncoder | None = None) -> None:
        super().__init__()
        self.encoder: BlockEncoder | Zipformer | Transformer | WhisperEncoder
        if isinstance(config.encoder, WhisperConfig):
            assert whisper is not None
            self.encoder, size = whisper, whisper.size
        else:
            self.encoder, size = config.encoder.build(bins), config.encoder.size
        self.pooling, self.dropout = config.pooling, Dropout(config.dropout)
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

    @property
    def first_layer(self) -> Normalizing | None:
        return None if isinstance(self.encoder, WhisperEncoder) else self.encoder.subsampling

    def frame_counts(self, lengths: Lengths) -> Lengths:
        if isinstance(self.encoder, WhisperEncoder):
            return strided(lengths, 2)
        return None if lengths is None else subsampled(lengths)

    def encode(self, features: Tensor, lengths: Tensor | None) -> Tensor:
        frames, _ = self.encoder(features, lengths)
        if self.recurrence and self.first_layer:
            repeats = self.recurrence(self.first_layer.normalized(features), lengths)
            frames = frames + repeats[:, : frames.shape[1]]
        return self.rnn(frames.transpose(1, 2), self.frame_counts(lengths)).transpose(1, 2)

    def classify(self, frames: Tensor, lengths: Tensor | None) -> tuple[Tensor, Tensor]:
        frames, lengths = self.dropout(frames), self.frame_counts(lengths)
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
    return torch.arange(logits.shape[1], device=logits.device)[:, None] < lengths[:, None, None]
