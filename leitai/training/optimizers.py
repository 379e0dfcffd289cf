"""Optimisers whose learning rate is a function of the step."""

import math

import torch

from leitai.training.config import OptimizerConfig
from leitai.training.task import Objective

FINAL_SHARE = 0.01


def learning_rate(config: OptimizerConfig, step: int, steps_per_epoch: int, total_steps: int) -> float:
    """`step` counts from 0."""
    warmup = round(config.warmup_share * total_steps)
    if step < warmup:
        return config.learning_rate * (step + 1) / warmup
    if config.schedule == "cosine":
        falling = (1 + math.cos(math.pi * (step - warmup) / max(total_steps - warmup, 1))) / 2
        return config.learning_rate * (FINAL_SHARE + (1 - FINAL_SHARE) * falling)
    if config.schedule == "inverse_sqrt":
        return config.learning_rate * math.sqrt(max(warmup, 1) / (step + 1))
    if config.schedule == "halving":
        return config.learning_rate / (1 << max(step // steps_per_epoch + 2 - config.halve_from_epoch, 0))
    return config.learning_rate


class ScheduledOptimizer:
    def __init__(self, objective: Objective, steps_per_epoch: int, total_steps: int) -> None:
        self.parameters, self.config = objective.parameters, objective.optimizer
        self.steps_per_epoch, self.total_steps = steps_per_epoch, total_steps
        rate, momentum, decay = self.config.learning_rate, self.config.momentum, self.config.weight_decay
        self.optimizer = (
            torch.optim.SGD(self.parameters, rate, momentum=momentum, weight_decay=decay)
            if self.config.kind == "sgd"
            else torch.optim.AdamW(self.parameters, rate, betas=(momentum, 0.999), weight_decay=decay, fused=True)
        )

    def rate(self, step: int) -> float:
        return learning_rate(self.config, step, self.steps_per_epoch, self.total_steps)

    def update(self, step: int) -> bool:
        """Apply the accumulated gradients, unless they are not finite."""
        if not torch.nn.utils.clip_grad_norm_(self.parameters, self.config.clip_norm or math.inf).isfinite():
            return False
        rate = self.rate(step)
        if self.config.schedule == "halving" and step and rate < self.rate(step - 1):
            self.optimizer.state.clear()  # halving starts the optimiser afresh, momentum included
        for group in self.optimizer.param_groups:
            group["lr"] = rate
        self.optimizer.step()
        self.optimizer.zero_grad()
        return True
