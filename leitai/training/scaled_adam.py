"""ScaledAdam (Yao et al., 2024, algorithm 1): a tensor's step is in proportion to its size, which it also learns."""

import math

import torch
from torch import Tensor

SECOND_MOMENTUM, EPSILON = 0.98, 1e-8
SCALE_RATE_SHARE = 0.1
# A tensor that starts at zero must be able to leave it, and a large one must not grow ever faster.
LEAST_RMS, MOST_RMS = 0.01, 3.0


class ScaledAdam(torch.optim.Optimizer):
    def __init__(self, parameters: list[Tensor], rate: float, momentum: float) -> None:
        super().__init__([{"params": parameters}], {"lr": rate, "steps": 0})
        self.momentum = momentum

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        (group,) = self.param_groups
        weights = [weight for weight in group["params"] if weight.grad is not None]
        gradients, group["steps"] = [weight.grad for weight in weights], group["steps"] + 1
        rate = group["lr"] * math.sqrt(1 - SECOND_MOMENTUM ** group["steps"]) / (1 - self.momentum ** group["steps"])
        sizes = torch.tensor([weight.numel() for weight in weights], device=weights[0].device)
        rms = torch.stack(torch._foreach_norm(weights)) / sizes.sqrt()

        along = [(weight * gradient).sum() for weight, gradient in zip(weights, gradients, strict=True)]
        growth = -SCALE_RATE_SHARE * rate * torch.stack(self._directions("scale", weights, along))
        growth = torch.where(rms < MOST_RMS, growth, growth.clamp(max=0)) * (sizes > 1)
        # A single number has no scale apart from its value, and takes plain Adam steps.
        steps = rate * torch.where(sizes > 1, rms.clamp(LEAST_RMS, MOST_RMS), SCALE_RATE_SHARE)

        directions = self._directions("value", weights, gradients)
        torch._foreach_mul_(directions, steps.tolist())
        torch._foreach_mul_(weights, (1 + growth).tolist())
        torch._foreach_sub_(weights, directions)

    def _directions(self, name: str, weights: list[Tensor], gradients: list[Tensor]) -> list[Tensor]:
        """Adam's first moment over the root of its second."""
        for weight, gradient in zip(weights, gradients, strict=True):
            if f"{name}_1" not in self.state[weight]:
                self.state[weight] |= {f"{name}_{order}": torch.zeros_like(gradient) for order in (1, 2)}
        first, second = ([self.state[weight][f"{name}_{order}"] for weight in weights] for order in (1, 2))
        torch._foreach_lerp_(first, gradients, 1 - self.momentum)
        torch._foreach_mul_(second, SECOND_MOMENTUM)
        torch._foreach_addcmul_(second, gradients, gradients, 1 - SECOND_MOMENTUM)
        roots = torch._foreach_sqrt(second)
        torch._foreach_add_(roots, EPSILON)
        return list(torch._foreach_div(first, roots))
