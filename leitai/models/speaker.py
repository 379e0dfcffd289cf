"""A speaker network: one classifier of the training speakers, or several side by side whose embeddings are joined."""

from collections.abc import Sequence
from typing import cast

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from leitai.models.classifier import ClassifierConfig, UtteranceClassifier
from leitai.models.layers import Lengths, normalized


class SpeakerNetwork(nn.Module):
    """Its input is normalised as the first member wants. Another member's normalisation is applied on top."""

    def __init__(self, configs: Sequence[ClassifierConfig], num_bins: int, num_classes: int) -> None:
        super().__init__()
        self.modes = [config.normalize for config in configs]
        self.classifiers = nn.ModuleList(UtteranceClassifier(config, num_bins, num_classes) for config in configs)

    @property
    def members(self) -> list[UtteranceClassifier]:
        return cast(list[UtteranceClassifier], list(self.classifiers))

    def forward(self, features: Tensor, lengths: Lengths = None) -> Tensor:
        """(batch, time, bins) -> embeddings (batch, size)."""
        return self.pool(*self.frames(features, lengths))

    def frames(self, features: Tensor, lengths: Lengths = None) -> tuple[list[Tensor], Lengths]:
        """Each member's (batch, channels, fewer frames), and their lengths."""
        found = []
        for member, mode in zip(self.members, self.modes, strict=True):
            own = features if mode == self.modes[0] else normalized(features, mode, lengths)
            frames, fewer = member.encode(own, lengths)
            found.append(member.rnn(frames, fewer).float())
        return found, fewer

    def pool(self, frames: Sequence[Tensor], lengths: Lengths) -> Tensor:
        pairs = zip(self.members, frames, strict=True)
        return torch.cat([F.normalize(member.embedding(member.pooling(own, lengths))) for member, own in pairs], dim=1)
