"""Muon: momentum whose singular values are levelled (Jordan et al., 2024), scaled as by Liu et al. (2025).

torch's own takes no convolution weights, and computes in bf16 even on CPUs that must emulate it.
"""

import torch
from torch import Tensor

# A thinner matrix is a first or a last layer, which AdamW trains better.
SHORTEST_SIDE = 16
# The odd polynomial that, applied this often, takes every singular value to about 1.
COEFFICIENTS = (3.4445, -4.775, 2.0315)
ITERATIONS = 5
# The size of AdamW's updates, so that its learning rate and weight decay carry over.
UPDATE_RMS = 0.2


def suits_muon(parameter: Tensor) -> bool:
    return parameter.dim() > 1 and min(parameter.flatten(1).shape) >= SHORTEST_SIDE


def orthogonalized(matrix: Tensor) -> Tensor:
    if matrix.shape[0] > matrix.shape[1]:
        return orthogonalized(matrix.T).T
    linear, cubic, quintic = COEFFICIENTS
    matrix = matrix / matrix.norm().clamp(min=1e-12)
    for _ in range(ITERATIONS):
        gram = matrix @ matrix.T
        matrix = torch.addmm(matrix, torch.addmm(gram, gram, gram, beta=cubic, alpha=quintic), matrix, beta=linear)
    return matrix


class Muon(torch.optim.Optimizer):
    def __init__(self, matrices: list[Tensor], rate: float, momentum: float, decay: float, bf16: bool) -> None:
        super().__init__([{"params": matrices}], {"lr": rate})
        self.momentum, self.decay, self.dtype = momentum, decay, torch.bfloat16 if bf16 else torch.float32

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        (group,) = self.param_groups
        for weight in group["params"]:
            if weight.grad is None:
                continue
            if not self.state[weight]:
                self.state[weight]["velocity"] = torch.zeros_like(weight)
            velocity = self.state[weight]["velocity"].mul_(self.momentum).add_(weight.grad)
            update = orthogonalized(weight.grad.add(velocity, alpha=self.momentum).flatten(1).to(self.dtype))
            scale = UPDATE_RMS * max(update.shape) ** 0.5
            weight.mul_(1 - group["lr"] * self.decay).sub_(update.reshape_as(weight), alpha=group["lr"] * scale)
