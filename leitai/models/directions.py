"""What a second microphone adds: where each bin's sound comes from, and which source stands there.

A network that is merely given phase differences learns to ignore them: in a room they are noisy, and to use them it
would first have to work out which output stands where. So it learns only each bin's direction and how sure that is.
Expectation-maximisation then finds each source's direction, with the first microphone's masks as the prior.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from leitai.models.band_split import BandConfig, Block, Merge, Split
from leitai.runtime.spectra import SAMPLE_RATE, SPACING_SECONDS

ROUNDS = 8
# Training's varied mixtures and far, simulated sources teach more caution than pays in a measured office.
TRUST_IN_USE = 1.5
LOCATING_HZ = 2500  # most of the energy is below this, and the rounds are the cheaper for stopping there
TINY = 1e-9


class Directions(NamedTuple):
    """Each is (batch, frames, bins). A direction is the cosine of the angle to the microphones' line, less `middle`."""

    estimate: Tensor
    precision: Tensor
    trust: Tensor  # how much a bin's direction counts against its mask
    weight: Tensor  # grows with the bin's level
    middle: Tensor  # (batch, 1, 1): the recording's mean direction


class DirectionFinder(nn.Module):
    def __init__(self, config: BandConfig, blocks: int) -> None:
        super().__init__()
        self.split, self.merge = Split(config, 3), Merge(config, 3)
        self.heard = nn.Sequential(nn.LayerNorm(config.size), nn.Linear(config.size, config.size))
        self.blocks = nn.ModuleList(Block(config, two_way=True) for _ in range(blocks))
        self.log_trust, self.log_prior_weight = nn.Parameter(torch.zeros(1)), nn.Parameter(torch.zeros(1))
        self.locating_bins = config.bins * 2 * LOCATING_HZ // SAMPLE_RATE
        self.turns: Tensor  # the phase difference of a sound that comes along the microphones' line
        turns = 2 * torch.pi * SPACING_SECONDS * torch.linspace(0, SAMPLE_RATE / 2, config.bins) + 0.03
        self.register_buffer("turns", turns, persistent=False)

    def forward(self, spectra: Tensor, power: Tensor, loudness: Tensor, bands: Tensor) -> Directions:
        """`power`, `loudness` and `bands` are the separator's, whose knowledge of what belongs together helps here."""
        (real, other_real), (imaginary, other_imaginary) = (part.unbind(1) for part in spectra.unbind(1))
        first = real.square() + imaginary.square() + TINY
        second = other_real.square() + other_imaginary.square() + TINY
        along, across = other_real * real + other_imaginary * imaginary, other_imaginary * real - other_real * imaginary
        # The half-angle form of atan2, which exports without a 0/0.
        phase = 2 * torch.atan(across / (((first * second).sqrt() + along).relu() + TINY))
        audible = power / (power + 0.02)
        weight = (power + TINY) ** 0.3 * audible + TINY

        def mean(values: Tensor) -> Tensor:
            return (values * weight).sum(dim=(1, 2), keepdim=True) / weight.sum(dim=(1, 2), keepdim=True)

        raw, levels = (phase / self.turns).clamp(-2, 2), 0.5 * (second / first).log()
        # A level difference, beyond that of the microphones' gains, shows that echoes have bent the phase.
        bent = ((levels - mean(levels)) / self.turns.clamp(max=1)).abs().clamp(max=2) * audible
        middle = mean(raw)
        raw = (raw - middle) * audible
        x = self.split(torch.stack([1.5 * raw, bent, loudness], dim=-1).transpose(0, 1)) + 0.3 * self.heard(bands)
        for block in self.blocks:
            x = block(x)[0]
        estimate, precision, trust = self.merge(x).permute(3, 1, 0, 2).contiguous().float().unbind(0)
        precision = 4 * precision.clamp(-4, 3).exp()
        trust = 2 * precision * (trust.clamp(-4, 3) + 3 * self.log_trust).exp()
        return Directions(estimate + 0.2 * raw, precision, trust, weight, middle)

    def refine(self, logits: Tensor, found: Directions) -> Tensor:
        """(batch, sources, frames, bins) -> masks. No gradient reaches the logits, which also serve alone."""
        with torch.autocast(logits.device.type, enabled=False):
            prior = logits.detach() * (3 * self.log_prior_weight).exp()
            trust = found.trust if self.training else TRUST_IN_USE * found.trust
            evidence = torch.stack([trust * found.estimate, trust], dim=1)
            votes = found.precision * found.weight.square()
            low_prior, low_evidence, low_votes = (
                each[..., : self.locating_bins].flatten(2)
                for each in (prior, evidence, torch.stack([votes * found.estimate, votes], dim=1))
            )

            def gaussians(masks: Tensor) -> Tensor:
                """Times `evidence`, this is each source's log-likelihood, less what all sources share."""
                sums = masks @ low_votes.transpose(1, 2)
                places = sums[..., 0] / (sums[..., 1] + 1e-6)
                return torch.stack([places, -0.5 * places * places], dim=-1)

            with torch.no_grad():
                masks = low_prior.softmax(dim=1)
                for _ in range(ROUNDS - 1):
                    masks = (low_prior + gaussians(masks) @ low_evidence).softmax(dim=1)
            return (prior + (gaussians(masks) @ evidence.flatten(2)).reshape(prior.shape)).softmax(dim=1)
