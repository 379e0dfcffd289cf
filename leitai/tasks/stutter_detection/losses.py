"""Losses for labels that describe a whole clip."""

import torch
import torch.nn.functional as F
from torch import Tensor

TEMPERATURE = 0.07
NARROW, WIDE = 3, 6
CONFUSING_ONE_IN, EASY_ONE_IN = 20, 5


def label_loss(logits: Tensor, labels: Tensor, focus: float = 0.0) -> Tensor:
    """The mean cross-entropy. With a `focus`, labels that are already right count less (Lin et al., 2017)."""
    losses = F.binary_cross_entropy_with_logits(logits, labels, reduction="none")
    return (losses * (-torch.expm1(-losses)).clamp(min=1e-6) ** focus).mean()


def contrastive_loss(frames: Tensor, logits: Tensor, lengths: Tensor) -> Tensor:
    """Frames near the edge of a stuttered stretch are drawn to the plainest frames of their own side.

    This is FGCL as far as its summaries tell, with the settings of CoLA (Zhang et al., 2021), on which it builds.
    """
    total = frames.new_zeros((), dtype=torch.float32)
    for own, likelihood, length in zip(frames, logits.detach().sum(dim=2).sigmoid(), lengths.tolist(), strict=True):
        own, likelihood = own[:length].float(), likelihood[:length]
        stuttered = (likelihood > likelihood.median()).float()
        easy = max(length // EASY_ONE_IN, 1)
        plainest = [own[likelihood.topk(easy, largest=largest).indices] for largest in (True, False)]
        inside = _grown(1 - stuttered, WIDE) - _grown(1 - stuttered, NARROW)
        outside = _grown(stuttered, WIDE) - _grown(stuttered, NARROW)
        for edge, same, other in ((inside, *plainest), (outside, *plainest[::-1])):
            chosen = (edge * (1 + likelihood)).topk(max(length // CONFUSING_ONE_IN, 1)).indices
            query = F.normalize((own[chosen] * edge[chosen, None]).sum(dim=0), dim=0)
            scores = F.normalize(torch.cat([same.mean(dim=0, keepdim=True), other]), dim=1) @ query / TEMPERATURE
            total = total - scores.float().log_softmax(dim=0)[0] * edge.any()
    return total / len(frames)


def _grown(mask: Tensor, width: int) -> Tensor:
    return F.max_pool1d(F.pad(mask, ((width - 1) // 2, width // 2))[None], width, stride=1)[0]
