"""A network that answers yes-or-no questions about every frame."""

from torch import Tensor, nn

from leitai.models.classifier import FrameModelConfig
from leitai.models.encoders import build_encoder, time_stride
from leitai.models.layers import Lengths, Lstm


class FrameClassifier(nn.Module):
    def __init__(self, config: FrameModelConfig, num_bins: int, outputs: int) -> None:
        super().__init__()
        self.encoder = build_encoder(num_bins, config.encoder)
        self.rnn = Lstm(self.encoder.output_size, config.rnn.size, config.rnn.layers, bidirectional=True)
        self.outputs = outputs
        # Each of the encoder's frames answers for every input frame that it stands for.
        self.output = nn.Linear(self.rnn.output_size, outputs * time_stride(self.encoder, num_bins))

    def forward(self, features: Tensor, lengths: Lengths = None) -> Tensor:
        """(batch, time, bins) -> logits (batch, time, outputs)."""
        frames = self.rnn(*self.encoder(features.transpose(1, 2), lengths))
        return self.output(frames.transpose(1, 2)).reshape(features.shape[0], -1, self.outputs)[:, : features.shape[1]]
