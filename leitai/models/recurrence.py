"""What a sound has in common with those before it. A repeated word or a held sound shows so in any voice."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

LAGS, LAG_BANDS, VIEW_SIZE = 64, 4, 24


class Recurrence(nn.Module):
    """A small CNN over a map of time by lag (Marwan et al., 2007), in steps of two frames."""

    def __init__(self, bins: int, channels: int, size: int) -> None:
        super().__init__()
        self.view = nn.Linear(bins, VIEW_SIZE, bias=False)
        self.first = nn.Conv2d(4, channels // 2, (7, 3), stride=(2, 1), padding=(3, 1))
        self.second = nn.Conv2d(channels // 2, channels, (7, 3), stride=(1, 2), padding=(3, 1))
        self.norm, self.output = nn.LayerNorm(channels * LAG_BANDS), nn.Linear(channels * LAG_BANDS, size)

    def forward(self, features: Tensor, lengths: Tensor | None) -> Tensor:
        """(batch, frames, bins), normalised -> (batch, about frames / 4, size)."""
        steps = F.avg_pool1d(features.transpose(1, 2), 2).transpose(1, 2)
        times, level = torch.arange(steps.shape[1], device=steps.device), steps.mean(dim=2, keepdim=True)
        earlier = times[:, None] - torch.arange(1, LAGS + 1, device=steps.device)
        index = earlier.clamp(min=0).expand(steps.shape[0], -1, -1)
        views = (F.normalize(each, dim=2, eps=1e-3) for each in (steps, self.view(steps - level)))
        maps = [(view @ view.transpose(1, 2)).gather(2, index).float() for view in views]
        maps += [level.expand(-1, -1, LAGS), level[..., 0][:, earlier.clamp(min=0)]]
        stack = torch.stack(maps, dim=3) * (earlier >= 0)[..., None]
        valid = None if lengths is None else (times < lengths[:, None] // 2)[:, None, :, None]
        hidden = self.first(stack.permute(0, 3, 1, 2) * (1 if valid is None else valid)).relu()
        hidden = self.second(hidden * (1 if valid is None else valid[:, :, ::2])).relu()
        bands = F.max_pool2d(hidden, (1, LAGS // 2 // LAG_BANDS))
        return self.output(self.norm(bands.permute(0, 2, 3, 1).flatten(2)))
