"""Padded batches. Kernels are compiled for each shape, which costs a third of a small step, so lengths round up."""

from collections.abc import Sequence

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

FRAME_STEP = 32


def stacked(rows: list[Tensor], step: int) -> Tensor:
    padded = pad_sequence(rows, batch_first=True)
    return F.pad(padded, (0, 0) * (padded.dim() - 2) + (0, -padded.shape[1] % step))


def feature_batch(features: Sequence[np.ndarray]) -> dict[str, Tensor]:
    lengths = torch.tensor(list(map(len, features)))
    return {"features": stacked(list(map(torch.from_numpy, features)), FRAME_STEP), "lengths": lengths}
