"""Permutation-invariant SI-SDR (Yu et al., 2017), and the error of the bins' directions."""

import itertools

import torch
from torch import Tensor

from leitai.models.directions import Directions

# A score levels off at ±30 dB, so that an easy mixture cannot take over the gradient.
SOFT_LIMIT = 1e-3
# The output for a source that is absent scores its quietness, which is much easier to gain.
ABSENT_WEIGHT, ABSENT_SHARE = 0.3, 1e-8


def best_si_sdr(estimates: Tensor, references: Tensor, limit: float = SOFT_LIMIT) -> Tensor:
    """(batch, sources, time) -> (batch,), in dB."""
    found, wanted = (each - each.mean(dim=2, keepdim=True) for each in (estimates, references))
    made, energies = found.square().sum(dim=2)[:, None], wanted.square().sum(dim=2)[:, :, None]
    total = energies.sum(dim=1, keepdim=True) + 1e-8
    cosines = ((wanted @ found.mT).square() / (made * energies + 1e-8)).clamp(max=1)
    present = 10 * torch.log10((cosines + limit) / (1 - cosines + limit))
    table = torch.where(
        energies > ABSENT_SHARE * total, present, -10 * ABSENT_WEIGHT * torch.log10(made / total + limit)
    )
    rows = range(table.shape[1])
    return table[:, rows, list(itertools.permutations(rows))].mean(dim=2).amax(dim=1)


def direction_error(found: Directions, powers: Tensor, directions: Tensor) -> Tensor:
    """A Gaussian's negative log-likelihood. A bin's true direction is the mean of its sources', by their power."""
    true = (powers * directions[:, :, None, None]).sum(dim=1) / (powers.sum(dim=1) + 1e-12) - found.middle
    errors = (found.precision * (found.estimate - true).square() - found.precision.log()) / 2
    return (errors * found.weight).sum(dim=(1, 2)) / found.weight.sum(dim=(1, 2))
