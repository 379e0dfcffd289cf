"""Optimisers whose learning rate is a function of the step."""

import math
from functools import partial
from typing import Any

import torch

from leitai.training.config import OptimizerConfig
from leitai.training.muon import Muon, suits_muon
from leitai.training.scaled_adam import ScaledAdam
from leitai.training.task import Objective


def learning_rate(config: OptimizerConfig, step: int, steps_per_epoch: int, total_steps: int) -> float:
    """`step` counts from 0."""
    warmup = config.warmup_steps or round(config.warmup_share * total_steps)
    if config.schedule == "eden":  # Yao et al., 2024, equation 8
        ages = (step / config.eden_steps, step // steps_per_epoch / config.eden_epochs)
        warmed = 0.5 + 0.5 * step / warmup if step < warmup else 1
        return float(config.learning_rate * warmed * math.prod(1 + age**2 for age in ages) ** -0.25)
    if step < warmup:
        return config.learning_rate * (step + 1) / warmup
    done = (step - warmup) / max(total_steps - warmup, 1)
    if config.schedule == "cosine":
        falling = (1 + math.cos(math.pi * done)) / 2
        return config.learning_rate * (config.final_share + (1 - config.final_share) * falling)
    if config.schedule == "exponential":
        return float(config.learning_rate * config.final_share**done)
    if config.schedule == "inverse_sqrt":
        return config.learning_rate * math.sqrt(max(warmup, 1) / (step + 1))
    if config.schedule == "halving":
        return config.learning_rate / (1 << max(step // steps_per_epoch + 2 - config.halve_from_epoch, 0))
    return config.learning_rate


def _optimizers(objective: Objective, bf16: bool) -> list[torch.optim.Optimizer]:
    pretrained, config = set(objective.pretrained), objective.optimizer
    parameters = [parameter for parameter in objective.parameters if parameter not in pretrained]
    rate, momentum, decay = config.learning_rate, config.momentum, config.weight_decay
    if config.kind == "sgd":
        return [torch.optim.SGD(parameters, rate, momentum=momentum, weight_decay=decay)]
    if config.kind == "scaled_adam":
        return [ScaledAdam(list(parameters), rate, momentum)]
    adamw = partial(torch.optim.AdamW, lr=rate, betas=(momentum, 0.999), fused=True)
    if config.kind == "adamw":
        return [adamw(parameters, weight_decay=decay)]
    for_muon = set(filter(suits_muon, parameters)) - set(objective.tables)
    return [
        Muon([parameter for parameter in parameters if parameter in for_muon], rate, momentum, decay, bf16),
        adamw([{"params": [parameter for parameter in parameters if parameter not in for_muon]}], weight_decay=0),
    ]


class ScheduledOptimizer:
    def __init__(self, objective: Objective, steps_per_epoch: int, total_steps: int, bf16: bool = False) -> None:
        self.parameters, self.config = objective.parameters, objective.optimizer
        self.steps_per_epoch, self.total_steps = steps_per_epoch, total_steps
        self.parts = _optimizers(objective, bf16)
        self.shares = [1.0] * len(self.parts)
        if objective.pretrained:  # without decay, which would pull them away from what they know
            self.parts.append(torch.optim.AdamW(objective.pretrained, weight_decay=0, fused=True))
            self.shares.append(self.config.pretrained_share)

    def rate(self, step: int) -> float:
        return learning_rate(self.config, step, self.steps_per_epoch, self.total_steps)

    def update(self, step: int) -> bool:
        """Apply the accumulated gradients, unless they are not finite."""
        if not torch.nn.utils.clip_grad_norm_(self.parameters, self.config.clip_norm or math.inf).isfinite():
            return False
        rate = self.rate(step)
        for part, share in zip(self.parts, self.shares, strict=True):
            if self.config.schedule == "halving" and step and rate < self.rate(step - 1):
                part.state.clear()  # halving starts the optimiser afresh, momentum included
            for group in part.param_groups:
                group["lr"] = rate * share
            part.step()
            part.zero_grad()
        return True

    def state_dict(self) -> list[dict[str, Any]]:
        return [part.state_dict() for part in self.parts]

    def load_state_dict(self, states: list[dict[str, Any]]) -> None:
        for part, state in zip(self.parts, states, strict=True):
            part.load_state_dict(state)
