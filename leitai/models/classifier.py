"""An utterance classifier: encoder, optional RNN, pooling, embedding and output, with an optional phone head."""

from typing import Any, Literal, Self

import torch
import torch.nn.functional as F
from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt, field_validator
from torch import Tensor, nn

from leitai.config import Section, Settings
from leitai.models.encoders import build_encoder, with_defaults
from leitai.models.layers import Lengths, Lstm
from leitai.models.pooling import POOLINGS
from leitai.runtime.frontend import Normalization


class RnnConfig(Section):
    layers: NonNegativeInt = 0
    size: PositiveInt = 256


class FrameModelConfig(Section):
    encoder: Settings
    normalize: Normalization = "mean"
    rnn: RnnConfig = RnnConfig()

    @field_validator("encoder")
    @classmethod
    def _with_defaults(cls, settings: Settings) -> Settings:
        return with_defaults(settings)


class ClassifierConfig(FrameModelConfig):
    freeze_encoder: bool = False
    phone_rnn: RnnConfig = RnnConfig()
    pooling: Literal["mean", "statistics", "attentive"] = "statistics"
    batch_norm: bool = True
    dropout: float = Field(default=0.0, ge=0, lt=1)
    embedding_size: PositiveInt | None = None
    margin: NonNegativeFloat | None = None
    scale: PositiveFloat = 30.0


class CosineOutput(nn.Module):
    def __init__(self, inputs: int, classes: int, scale: float) -> None:
        super().__init__()
        self.weight = nn.Parameter(nn.init.xavier_uniform_(torch.empty(classes, inputs)))
        self.scale = scale

    def forward(self, x: Tensor) -> Tensor:
        with torch.autocast(x.device.type, enabled=False):  # a margin is finer than bf16
            return self.scale * F.linear(F.normalize(x.float()), F.normalize(self.weight))


def with_angular_margin(logits: Tensor, labels: Tensor, margin: float, scale: float) -> Tensor:
    """Replace the true class's s·cos θ by s·cos(θ + m) (Deng et al., 2019, equation 3)."""
    angle = (logits.gather(1, labels[:, None]) / scale).clamp(-1 + 1e-6, 1 - 1e-6).acos() + margin
    # Past π the cosine would rise again, and reward a worse angle.
    target = torch.where(angle < torch.pi, angle.cos(), torch.pi - 1 - angle)
    return logits.scatter(1, labels[:, None], scale * target)


def with_additive_margin(logits: Tensor, labels: Tensor, margin: float, scale: float) -> Tensor:
    """Replace the true class's s·cos θ by s·(cos θ − m) (Wang et al., 2018, equation 6)."""
    return logits - scale * margin * F.one_hot(labels, logits.shape[1])


class UtteranceClassifier(nn.Module):
    def __init__(
        self, config: ClassifierConfig, num_bins: int, num_classes: int, num_units: int = 0, encoder: Any = None
    ) -> None:
        """`num_units` counts the CTC blank. With 0 there is no phone head. An `encoder` replaces the config's."""
        super().__init__()
        self.freeze_encoder = config.freeze_encoder
        self.encoder = (encoder or build_encoder(num_bins, config.encoder)).requires_grad_(not config.freeze_encoder)
        self.rnn = Lstm(self.encoder.output_size, config.rnn.size, config.rnn.layers, bidirectional=True)
        self.pooling = POOLINGS[config.pooling](self.rnn.output_size)
        pooled, size = self.pooling.output_size, config.embedding_size or self.pooling.output_size
        self.embedding = nn.Sequential(
            nn.BatchNorm1d(pooled) if config.batch_norm else nn.Identity(),
            nn.Dropout(config.dropout),
            nn.Linear(pooled, size) if config.embedding_size else nn.Identity(),
            nn.BatchNorm1d(size) if config.embedding_size and config.batch_norm else nn.Identity(),
        )
        self.output = (
            nn.Linear(size, num_classes) if config.margin is None else CosineOutput(size, num_classes, config.scale)
        )
        if num_units:
            rnn = config.phone_rnn
            self.phone_rnn = Lstm(self.encoder.output_size, rnn.size, rnn.layers, bidirectional=True)
            self.phone_output = nn.Linear(self.phone_rnn.output_size, num_units)

    def train(self, mode: bool = True) -> Self:
        super().train(mode)
        self.encoder.train(mode and not self.freeze_encoder)
        for module in self.encoder.modules():
            if isinstance(module, nn.LSTM):  # it has no dropout, and cuDNN takes no gradient through it otherwise
                module.train(mode)
        return self

    def forward(self, features: Tensor, lengths: Lengths = None) -> Tensor:
        """(batch, time, bins) -> logits (batch, classes)."""
        return self.classify(*self.encode(features, lengths))

    def encode(self, features: Tensor, lengths: Lengths) -> tuple[Tensor, Lengths]:
        return self.encoder(features.transpose(1, 2), lengths)

    def classify(self, frames: Tensor, lengths: Lengths) -> Tensor:
        return self.output(self.embedding(self.pooling(self.rnn(frames, lengths).float(), lengths)))

    def phone_log_probs(self, frames: Tensor, lengths: Lengths) -> Tensor:
        """(batch, channels, time) -> (time, batch, units)."""
        return self.phone_output(self.phone_rnn(frames, lengths).permute(2, 0, 1)).float().log_softmax(dim=2)
