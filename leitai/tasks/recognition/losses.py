"""U2++'s losses, each summed over a batch."""

import math
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from leitai.models.attention import hiding
from leitai.models.decoder import Decoder
from leitai.recognition.k2_backend import import_k2

ROWS_IN_CACHE = 32
NEGLIGIBLE = -60.0  # anything smaller would be denormal after a product, and slow


class _SomeLogProbs(torch.autograd.Function):
    """Some columns of a log-softmax, in fp32. The whole table, the largest in a step, is never made."""

    @staticmethod
    def forward(context: Any, logits: Tensor, columns: Tensor) -> Tensor:
        rows = logits.flatten(0, 1)
        probabilities, kept = torch.empty_like(rows), []
        size = ROWS_IN_CACHE if rows.device.type == "cpu" else len(rows)
        for some, stored in zip(rows.split(size), probabilities.split(size), strict=True):
            log_probs = some.log_softmax(dim=1, dtype=torch.float32)
            kept.append(log_probs.index_select(1, columns))
            stored.copy_(log_probs.clamp_(min=NEGLIGIBLE).exp_())
        context.save_for_backward(probabilities.view_as(logits), columns)
        return torch.cat(kept).unflatten(0, logits.shape[:2])

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None]:
        probabilities, columns = context.saved_tensors
        total = -gradient.sum(dim=2, keepdim=True)
        own = probabilities.index_select(2, columns) * total + gradient
        return (probabilities * total.to(probabilities.dtype)).index_copy_(
            2, columns, own.to(probabilities.dtype)
        ), None


def ctc_loss(logits: Tensor, lengths: Tensor, targets: Tensor, counts: Tensor, backend: str = "torch") -> Tensor:
    """`logits` is (batch, time, units) and `targets` is padded. A target too long for its frames adds nothing."""
    if backend == "k2":
        return _k2_ctc_loss(logits.log_softmax(dim=2, dtype=torch.float32), lengths, targets, counts)
    # The recursion is slow for each unit, and a batch uses few: it runs on those, and their total share is put back.
    used, targets = F.pad(targets, (1, 0)).unique(return_inverse=True)
    log_probs = _SomeLogProbs.apply(logits, used)
    share = log_probs.logsumexp(dim=2, keepdim=True)
    among_used = (log_probs - share).transpose(0, 1)
    losses = F.ctc_loss(among_used, targets[:, 1:], lengths, counts, reduction="none", zero_infinity=True)
    valid = torch.arange(logits.shape[1], device=logits.device) < lengths[:, None]
    return ((losses - (share[..., 0] * valid).sum(dim=1)) * (frames_needed(targets[:, 1:], counts) <= lengths)).sum()


def frames_needed(targets: Tensor, counts: Tensor) -> Tensor:
    """One for each unit, and one for the blank between two that are equal."""
    inside = torch.arange(1, max(targets.shape[1], 1), device=targets.device) < counts[:, None]
    return counts + ((targets[:, 1:] == targets[:, :-1]) & inside).sum(dim=1)


def _k2_ctc_loss(log_probs: Tensor, lengths: Tensor, targets: Tensor, counts: Tensor) -> Tensor:
    k2 = import_k2()
    order = lengths.argsort(descending=True).cpu()  # as k2 wants them
    segments = torch.stack([order, torch.zeros_like(order), lengths.cpu()[order]], dim=1).int()
    graphs = k2.ctc_graph([targets[item, : counts[item]].tolist() for item in order], device=log_probs.device)
    losses: Tensor = k2.ctc_loss(graphs, k2.DenseFsaVec(log_probs, segments), output_beam=1e4, reduction="none")
    return losses[losses.isfinite()].sum()


def listening_bias(
    encoded: Tensor, lengths: Tensor, targets: Tensor, counts: Tensor, guidance: float, backwards: bool
) -> Tensor:
    """(batch, 1, tokens or 1, time). It hides the padding, and with `guidance` draws a token to its share of the time.

    Unguided, a decoder learns a small corpus's sentences by heart before it finds out where to listen.
    """
    frames = torch.arange(encoded.shape[1], device=encoded.device)
    bias = hiding(frames >= lengths[:, None])[:, None]
    if guidance:
        heard = (frames + 0.5) / lengths[:, None]
        heard = (1 - heard if backwards else heard) * counts[:, None]
        places = torch.arange(targets.shape[1] + 1, device=encoded.device) + 0.5
        bias = bias - guidance * (heard[:, None] - places[:, None]).abs()
    return bias[:, None]


def attention_loss(
    decoder: Decoder, encoded: Tensor, bias: Tensor, targets: Tensor, counts: Tensor, edge: int, smoothing: float
) -> Tensor:
    """The divergence from a target with 1 - smoothing on the true unit, and the rest spread over the others."""
    places = torch.arange(targets.shape[1] + 1, device=targets.device)
    hidden = decoder(F.pad(targets, (1, 0), value=edge), places, hiding(places > places[:, None]), encoded, bias)
    answers = F.pad(targets, (0, 1)).masked_fill(places == counts[:, None], edge)
    log_probs = decoder.output(hidden).log_softmax(dim=2, dtype=torch.float32)
    spread = smoothing / (log_probs.shape[2] - 1)
    entropy = -(1 - smoothing) * math.log(1 - smoothing) - smoothing * math.log(spread or 1)
    cross = -(1 - smoothing - spread) * log_probs.gather(2, answers[..., None])[..., 0] - spread * log_probs.sum(dim=2)
    return ((cross - entropy) * (places <= counts[:, None])).sum()


def reversed_targets(targets: Tensor, counts: Tensor) -> Tensor:
    places = counts[:, None] - 1 - torch.arange(targets.shape[1], device=targets.device)
    return targets.gather(1, places.clamp(min=0))
