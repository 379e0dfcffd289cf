"""How far restored speech is from its target, whatever the level of the two."""

import torch
from torch import Tensor

from leitai.runtime.framing import SAMPLE_RATE
from leitai.tasks.restoration.config import LossConfig
from leitai.tasks.restoration.perceptual import TOP_HZ, disturbance, opinion_score

# 32 ms, as in PESQ. Other frames than the network's also show it what overlapping and adding undoes.
FRAME = 1408
BIN_HZ = SAMPLE_RATE / FRAME
COMPRESSION = 0.3
# About 70 dB under the speech, where nothing is heard and roots grow steep.
FLOOR = 1e-5
UPPER_BAND_WEIGHT = 0.25


def spectra(samples: Tensor) -> Tensor:
    """(batch, time) -> (batch, frames, bins), complex."""
    return torch.fft.rfft(samples.unfold(1, FRAME, FRAME // 2) * torch.hann_window(FRAME, device=samples.device))


def unit_level(target: Tensor, degraded: Tensor) -> Tensor:
    """The factor that takes a crop to a level of 1. One without speech goes by its input."""
    return (
        target.square().mean(dim=1, keepdim=True) + 0.01 * degraded.square().mean(dim=1, keepdim=True) + 1e-12
    ) ** -0.5


def restoration_losses(
    estimate: Tensor, target: Tensor, degraded: Tensor, bandwidths: Tensor, weights: LossConfig
) -> dict[str, Tensor]:
    """Each (batch,), for samples at a level of 1. Each crop's error is a root, so that nearly clean ones count too."""
    ours, theirs = (torch.view_as_real(spectra(each)).unbind(-1) for each in (estimate, target))
    powers = [real * real + imaginary * imaginary for real, imaginary in (ours, theirs)]
    logs = [(power + FLOOR).log() for power in powers]
    root, wanted = ((COMPRESSION / 2 * each).exp() for each in logs)
    hz = torch.arange(root.shape[2], device=target.device) * BIN_HZ
    counted = (hz < bandwidths[:, None]) * torch.where(hz < TOP_HZ, 1.0, UPPER_BAND_WEIGHT)

    def mean(errors: Tensor) -> Tensor:
        return (errors.mean(dim=1) * counted).sum(dim=1) / (TOP_HZ / BIN_HZ)

    difference = root - wanted
    magnitude = mean(difference * difference)
    cosine = (ours[0] * theirs[0] + ours[1] * theirs[1] + FLOOR) * (-0.5 * (logs[0] + logs[1])).exp()
    # The squared distance of two complex numbers is that of their magnitudes, plus this.
    turned = mean(2 * root * wanted * (1 - cosine))
    total = (weights.magnitude + weights.complex) * magnitude + weights.complex * turned
    if weights.lost_speech:
        total = total + weights.lost_speech * mean(difference.clamp(max=0).square())
    found = {"spectral": (total.relu() + 1e-4).sqrt()}
    if weights.perceptual or not torch.is_grad_enabled():
        inside = (hz < bandwidths[:, None, None]).float()
        fall, colouring = disturbance(powers[0] * inside, powers[1] * inside, spectra(degraded).abs().square(), BIN_HZ)
        found |= {"quality": opinion_score(fall), "fall": fall, "colouring": colouring}
    return found
