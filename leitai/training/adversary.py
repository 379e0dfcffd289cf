"""Adversarial augmentation: the fast gradient sign method (Goodfellow et al., 2015) on a network's input."""

from collections.abc import Callable

import torch
from torch import Tensor

from leitai.augment.config import AdversarialConfig
from leitai.training.task import Batch


def hardened(
    batch: Batch, loss_of: Callable[[Batch], Tensor], config: AdversarialConfig, of_samples: bool = False
) -> Batch:
    """With the configured probability, each feature moves one step in the direction that raises the loss.

    A step of samples is a share of their item's level.
    """
    if not (config.probability and torch.rand(()) < config.probability):
        return batch
    features = batch["features"].detach().requires_grad_()
    # The step that follows draws the same dropout, and so trains the network that was attacked.
    with torch.random.fork_rng(devices=[features.device] if features.is_cuda else []):
        (gradient,) = torch.autograd.grad(loss_of({**batch, "features": features}), features)
    if "lengths" in batch:
        padding = torch.arange(features.shape[1], device=features.device) >= batch["lengths"][:, None]
        gradient = gradient.masked_fill(padding[..., None], 0)
    features, step = features.detach(), config.step * gradient.sign()
    if of_samples:
        frames = batch["lengths"][:, None, None] if "lengths" in batch else features.shape[1]
        step *= (features.square().sum(dim=(1, 2), keepdim=True) / (frames * features.shape[2])).sqrt()
    return {**batch, "features": features + step}
