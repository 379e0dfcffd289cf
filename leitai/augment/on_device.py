"""Filterbanks, their normalisation and their augmentation for a whole batch, on the device that trains.

Workers still draw all that is random, so the features equal those that they would have made, up to rounding.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from leitai.augment.spectrogram import Changes
from leitai.data.extractors import batch_extractor
from leitai.runtime.frontend import FULL_SCALE, ROOT_EXPONENT, Frontend, Normalization

PREFIX = "deferred."
BY_FRAME = ("times", "masked_frames", "sources")
BY_BIN = ("frequencies", "contrast", "equalizer", "masked_bins", "leakage_drop", "lost_bins")


@dataclass(frozen=True)
class Deferred:
    """An item whose features are yet to be made. Its length is theirs."""

    source: np.ndarray  # samples (time,), or stored features (frames, bins)
    source_frames: int
    changes: Changes

    def __len__(self) -> int:
        return len(self.changes.times)

    def looped_to(self, frames: int) -> "Deferred":
        by_frame: dict[str, Any] = {
            name: np.resize(getattr(self.changes, name), max(frames, len(self))) for name in BY_FRAME
        }
        return replace(self, changes=self.changes._replace(**by_frame))


def collated(items: Sequence[Deferred], frames: int) -> dict[str, Tensor]:
    """What `DeviceFeatures` turns into features of so many frames."""
    bins = len(items[0].changes.masked_bins)
    columns: dict[str, list[np.ndarray]] = {}
    for place, item in enumerate(items):
        changes = item.changes._asdict()
        if item.changes.frequencies is None:
            changes["frequencies"] = np.arange(bins, dtype=np.float32)
        row = {name: np.broadcast_to(changes[name], bins) for name in BY_BIN}
        row |= {name: np.pad(changes[name], (0, frames - len(item))) for name in BY_FRAME}
        kind = "samples" if item.source.ndim == 1 else "stored"
        row |= {kind: item.source, f"{kind}_rows": np.array([place])}
        row["lengths"] = np.array([item.source_frames, len(item)])
        for name, values in row.items():
            columns.setdefault(name, []).append(values.astype(np.float32 if values.dtype.kind == "f" else values.dtype))
    return {PREFIX + name: pad_sequence(list(map(torch.from_numpy, rows)), True) for name, rows in columns.items()}


class DeviceFeatures:
    def __init__(self, frontend: Frontend, mode: Normalization | None, around_mean: bool, device: torch.device) -> None:
        self.fbank, self.mode, self.around_mean = batch_extractor(frontend).to(device), mode, around_mean

    @torch.no_grad()
    def __call__(self, batch: dict[str, Tensor]) -> dict[str, Tensor]:
        """The batch with `features`, (items, frames, bins), in place of what was deferred."""
        own = {name.removeprefix(PREFIX): tensor for name, tensor in batch.items() if name.startswith(PREFIX)}
        if not own:
            return batch
        before, after = own["lengths"].unbind(1)
        features = self._normalized(self._unchanged(own), before)
        features = _interpolated(features, own["times"], before[:, None] - 1)
        features = _interpolated(features.mT, own["frequencies"], features.shape[2] - 1).mT
        centre = _mean(features, after) if self.around_mean else 0
        features = (features - centre) * own["contrast"][:, None] + own["equalizer"][:, None]
        features = features.masked_fill(own["masked_bins"][:, None] | own["masked_frames"][..., None], 0) + centre
        features = features.take_along_dim(own["sources"][..., None], dim=1)
        leakage = (features.amax(dim=2, keepdim=True) - own["leakage_drop"][:, None]).clamp(min=0)
        features = torch.where(own["lost_bins"][:, None], leakage, features) * _present(features, after)
        rest = {name: tensor for name, tensor in batch.items() if not name.startswith(PREFIX)}
        return {**rest, "features": features.contiguous()}

    def _unchanged(self, own: dict[str, Tensor]) -> Tensor:
        parts = [(own["stored_rows"], own["stored"])] if "stored" in own else []
        if "samples" in own:
            parts.append((own["samples_rows"], self.fbank(own["samples"] * FULL_SCALE).clamp(min=0)))
        frames, bins = max(part.shape[1] for _, part in parts), parts[0][1].shape[2]
        features = parts[0][1].new_zeros(len(own["lengths"]), frames, bins)
        for rows, part in parts:
            features[rows[:, 0], : part.shape[1]] = part
        return features

    def _normalized(self, features: Tensor, lengths: Tensor) -> Tensor:
        if self.mode == "root":
            compressed = (ROOT_EXPONENT * features).exp()
            return (compressed / _mean(compressed, lengths) - 1) / ROOT_EXPONENT
        if self.mode == "level":
            return features - _mean(features, lengths).mean(dim=2, keepdim=True)
        return features - _mean(features, lengths) if self.mode else features


def _present(features: Tensor, lengths: Tensor) -> Tensor:
    return (torch.arange(features.shape[1], device=features.device) < lengths[:, None])[..., None]


def _mean(features: Tensor, lengths: Tensor) -> Tensor:
    return (features * _present(features, lengths)).sum(dim=1, keepdim=True) / lengths[:, None, None]


def _interpolated(rows: Tensor, positions: Tensor, last: Tensor | int) -> Tensor:
    """(items, rows, columns) at the positions (items, new rows), which end at `last`."""
    below = positions.long().clamp(max=last)
    above = (below + 1).clamp(max=last)
    lower, upper = (rows.take_along_dim(index[..., None], dim=1) for index in (below, above))
    return lower.lerp(upper, (positions - below)[..., None])
