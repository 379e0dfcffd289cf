"""Masked-token training (Chang et al., 2022) over the codec's tokens of clean speech."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn

from leitai.models.token_generator import TokenGenerator
from leitai.runtime.framing import HOP, SAMPLE_RATE
from leitai.runtime.token_restorer import spectral_features
from leitai.tasks.restoration.pairs import PairedTask
from leitai.tasks.token_restoration.config import TokenRestorationConfig as Config
from leitai.tasks.token_restoration.finalize import finalize
from leitai.tasks.token_restoration.frozen import Codec, Teacher
from leitai.training.task import Batch, Objective

__all__ = ["Config", "build", "finalize"]


class TokenRestorationTask(PairedTask):
    def __init__(self, config: Config, manifests: Path, features: Path) -> None:
        super().__init__(config, features)
        self.config, self.codec = config, Codec(config.codec)
        self.frames = round(config.crops.seconds * SAMPLE_RATE) // HOP
        self.teacher = Teacher(config.semantic.teacher, config.semantic.layer) if config.semantic else None
        self.model = TokenGenerator(config.model, self.codec.codebooks, self.codec.codes)

    def objectives(self) -> dict[str, Objective]:
        tables = list(self.model.tokens.embeddings.parameters())
        return {"tokens": Objective(list(self.model.parameters()), self.config.train.optimizer, tables)}

    def make_batch(self, split: str, items: Sequence[int], rngs: Sequence[Generator] | None) -> Batch:
        """Each crop is at the level at which decoding hears a window."""
        batch = super().make_batch(split, items, rngs)
        degraded, target = (batch[name][:, : self.frames * HOP] for name in ("degraded", "target"))
        peaks = degraded.abs().amax(dim=1, keepdim=True).clamp(min=1e-5)
        features = np.stack([spectral_features(each) for each in (degraded / peaks).numpy()])
        return {"features": torch.from_numpy(features), "target": target / peaks}

    def loss(self, batch: Batch, objective: str, progress: float) -> Tensor:
        shares = (torch.pi / 2 * torch.rand(len(batch["target"]), device=batch["target"].device)).cos()
        return self._figures(batch, shares)["loss"]

    def validate(self, batches: Iterable[Batch]) -> dict[str, float]:
        """With every token hidden, as in the first round of decoding."""
        found = [(len(b["target"]), self._figures(b, b["target"].new_ones(len(b["target"])))) for b in batches]
        crops = sum(count for count, _ in found)
        return {name: sum(count * each[name].item() for count, each in found) / crops for name in found[0][1]}

    def _figures(self, batch: Batch, hidden_shares: Tensor) -> dict[str, Tensor]:
        model, device = self.model, hidden_shares.device
        with torch.no_grad(), torch.autocast(device.type, enabled=False):
            tokens = self.codec.tokens(batch["target"])
        ranks = torch.rand(tokens.shape, device=device).flatten(1).argsort(dim=1)
        hidden = (ranks < (hidden_shares[:, None] * ranks.shape[1]).clamp(min=1)).view(tokens.shape)
        encoded = model.encoder(batch["features"])
        dropped = torch.rand(len(tokens), 1, 1, device=device) < self.config.unconditioned_share * model.training
        condition = torch.where(dropped, model.unconditioned, encoded)
        logits = model.tokens(tokens.masked_fill(hidden, self.codec.codes), condition)[hidden].float()
        loss = nn.functional.cross_entropy(logits, tokens[hidden])
        if self.teacher and self.config.semantic:
            with torch.no_grad():
                meaning = self.teacher(batch["target"], encoded.shape[1:])
            loss = loss + self.config.semantic.weight * (1 - torch.cosine_similarity(encoded, meaning, dim=2).mean())
        return {"loss": loss, "accuracy": 100 * (logits.argmax(dim=1) == tokens[hidden]).float().mean()}


build = TokenRestorationTask
