"""Padded batches. Kernels are compiled for each shape, which costs a third of a small step, so lengths round up."""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from leitai.augment.on_device import Deferred, collated
from leitai.augment.pipeline import Heard

FRAME_STEP = 32


def stacked(rows: list[Tensor], step: int) -> Tensor:
    padded = pad_sequence(rows, batch_first=True)
    return F.pad(padded, (0, 0) * (padded.dim() - 2) + (0, -padded.shape[1] % step))


def feature_batch(items: Sequence[Heard], step: int = FRAME_STEP) -> dict[str, Tensor]:
    """`features` and `lengths`. For deferred items, the trainer adds the features."""
    lengths = list(map(len, items))
    if deferred := [item for item in items if isinstance(item, Deferred)]:
        features = collated(deferred, max(lengths) + -max(lengths) % step)
    else:
        features = {"features": stacked(list(map(torch.as_tensor, items)), step)}
    return {**features, "lengths": torch.tensor(lengths)}


def tight_batch(items: Sequence[Heard]) -> dict[str, Tensor]:
    """No frames are added to the longest item. Where all are equally long there are no `lengths`, and so no masks."""
    batch = feature_batch(items, step=1)
    if len(set(map(len, items))) == 1:
        del batch["lengths"]
    return batch
