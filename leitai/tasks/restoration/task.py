"""Losses for the restorer and, where it has one, its adversary."""

from collections.abc import Iterable
from pathlib import Path

import torch
from torch import Tensor, nn

from leitai.models.discriminator import Discriminator
from leitai.models.restorer import RestorerNetwork
from leitai.runtime.framing import SAMPLE_RATE
from leitai.tasks.restoration.config import RestorationConfig as Config
from leitai.tasks.restoration.finalize import finalize
from leitai.tasks.restoration.listener import Listener
from leitai.tasks.restoration.losses import restoration_losses, unit_level
from leitai.tasks.restoration.pairs import PairedTask
from leitai.training.task import Batch, Objective

__all__ = ["Config", "build", "finalize"]

# The opinion score is flat for the worst speech, so this much of the raw score goes with it.
RAW_SCORE_SHARE = 0.3
COLOURING_SHARE = 1.5


class RestorationTask(PairedTask):
    def __init__(self, config: Config, manifests: Path, features: Path) -> None:
        super().__init__(config, features)
        self.config, self.network = config, RestorerNetwork(config.model)
        self.model = nn.ModuleDict({"restorer": self.network})
        self.listener = None if config.loss.listener == "none" else Listener(config.loss.listener)
        if config.adversary:
            self.model["adversary"] = Discriminator(config.adversary.channels)

    def objectives(self) -> dict[str, Objective]:
        found = {"restorer": Objective(list(self.network.parameters()), self.config.train.optimizer)}
        if self.config.adversary:
            found["adversary"] = Objective(list(self.model["adversary"].parameters()), self.config.adversary.optimizer)
        return found

    def loss(self, batch: Batch, objective: str, progress: float) -> Tensor:
        with torch.set_grad_enabled(objective == "restorer"):
            estimate, target, degraded = self._restored(batch)
        if not (adversary := self.config.adversary):
            return self._figures(estimate, target, degraded, batch["bandwidths"])["loss"].mean()
        top_share = batch["bandwidths"] / (SAMPLE_RATE / 2)
        judged = list(zip(*(self.model["adversary"](each, top_share) for each in (estimate, target)), strict=True))
        # Least squares (Mao et al., 2017), with feature matching (Kumar et al., 2019).
        if objective == "adversary":
            return _mean(fake[-1].square().mean() + (1 - real[-1]).square().mean() for fake, real in judged)
        unconvincing = _mean((1 - fake[-1]).square().mean() for fake, _ in judged)
        unlike = _mean((a - b.detach()).abs().mean() for fake, real in judged for a, b in zip(fake, real, strict=True))
        own = self._figures(estimate, target, degraded, batch["bandwidths"])["loss"].mean()
        return own + adversary.weight * unconvincing + adversary.feature_weight * unlike

    def validate(self, batches: Iterable[Batch]) -> dict[str, float]:
        """`quality` is the perceptual loss's own estimate of PESQ, and `heard` the listener's error."""
        found = [self._figures(*self._restored(batch), batch["bandwidths"]) for batch in batches]
        names = [name for name in found[0] if name in ("loss", "spectral", "quality", "heard")]
        return {name: torch.cat([each[name] for each in found]).mean().item() for name in sorted(names)}

    def _restored(self, batch: Batch) -> tuple[Tensor, Tensor, Tensor]:
        scale = unit_level(batch["target"], batch["degraded"])
        return self.network.restore(batch["degraded"]) * scale, batch["target"] * scale, batch["degraded"] * scale

    def _figures(self, estimate: Tensor, target: Tensor, degraded: Tensor, bandwidths: Tensor) -> dict[str, Tensor]:
        weights = self.config.loss
        with torch.autocast(target.device.type, enabled=False):
            found = restoration_losses(estimate, target, degraded, bandwidths, weights)
        loss = found["spectral"]
        if weights.perceptual:
            raw = RAW_SCORE_SHARE * found["fall"] + COLOURING_SHARE * found["colouring"]
            loss = loss + weights.perceptual * (4.64 - found["quality"] + raw)
        if self.listener:
            found["heard"] = self.listener.to(target.device)(estimate, target)
            loss = loss + weights.listener_weight * found["heard"]
        return {**found, "loss": loss}


def _mean(terms: Iterable[Tensor]) -> Tensor:
    return torch.stack(list(terms)).mean()


build = RestorationTask
