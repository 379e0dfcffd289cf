"""From frames, (batch, channels, time), to one vector an item, (batch, output_size)."""

import torch
from torch import Tensor, nn

from leitai.models.layers import Lengths, frame_mask, time_mean

VARIANCE_FLOOR = 1e-5


class MeanPooling(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.output_size = channels

    def forward(self, x: Tensor, lengths: Lengths) -> Tensor:
        return time_mean(x, lengths).squeeze(2)


class StatisticsPooling(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.output_size = 2 * channels

    def forward(self, x: Tensor, lengths: Lengths) -> Tensor:
        return _mean_and_deviation(x, lengths).squeeze(2)


class AttentivePooling(nn.Module):
    """Channel- and context-dependent statistics pooling (Desplanques et al., 2020, equations 1 to 4)."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.output_size = 2 * channels
        bottleneck = min(128, max(channels // 4, 1))
        # The same as one layer over frames joined to their context, without copying the context to every frame.
        self.from_frame = nn.Conv1d(channels, bottleneck, 1)
        self.from_context = nn.Conv1d(2 * channels, bottleneck, 1, bias=False)
        self.score = nn.Conv1d(bottleneck, channels, 1)

    def forward(self, x: Tensor, lengths: Lengths) -> Tensor:
        scores = self.score((self.from_frame(x) + self.from_context(_mean_and_deviation(x, lengths))).tanh())
        if lengths is not None:
            scores = scores.masked_fill(~frame_mask(x, lengths), -torch.inf)
        weights = scores.softmax(dim=2)
        mean = (weights * x).sum(dim=2, keepdim=True)
        variance = (weights * (x - mean).square()).sum(dim=2, keepdim=True)
        return torch.cat([mean, (variance + VARIANCE_FLOOR).sqrt()], dim=1).squeeze(2)


def _mean_and_deviation(x: Tensor, lengths: Lengths) -> Tensor:
    mean = time_mean(x, lengths)
    return torch.cat([mean, (time_mean((x - mean).square(), lengths) + VARIANCE_FLOOR).sqrt()], dim=1)


POOLINGS: dict[str, type[MeanPooling | StatisticsPooling | AttentivePooling]] = {
    "mean": MeanPooling,
    "statistics": StatisticsPooling,
    "attentive": AttentivePooling,
}
