"""A differentiable likeness of wide-band PESQ.

It follows the perceptual model of ITU-T P.862 (Rix et al., 2001), as PMSQE does (Martin-Donas et al., 2018), with
formulas in place of the standard's tables and without its time alignment. It is a loss, and never reported as PESQ.
"""

from functools import cache

import numpy as np
import torch
from torch import Tensor

BANDS, TOP_HZ, LOWEST_HZ = 49, 8000, 100
LEVEL_BAND_HZ = (330, 3250)
LISTENING_LEVEL = 3.5e9  # the power in that band, where 1 is 0 dB SPL; at this, the score agrees best with PESQ
LOUDNESS_SCALE, ZWICKER_POWER = 0.1866, 0.23
LOUDEST_FRAME = 45.0
SYLLABLE_FRAMES = 20


@cache
def _bark_bands(bin_hz: float) -> tuple[np.ndarray, np.ndarray, float]:
    """Each bin's share in each band, the bands' thresholds of hearing (Terhardt, 1979), and their whole width."""
    edges_hz = (np.arange(round(TOP_HZ / bin_hz) + 1) - 0.5).clip(0) * bin_hz
    barks = 13 * np.arctan(0.00076 * edges_hz) + 3.5 * np.arctan((edges_hz / 7500) ** 2)
    edges = np.linspace(barks[1], barks[-1], BANDS + 1)
    overlap = np.minimum(barks[1:, None], edges[1:]) - np.maximum(barks[:-1, None], edges[:-1])
    high_pass = edges_hz[1:] ** 4 / (edges_hz[1:] ** 4 + LOWEST_HZ**4)
    khz = np.interp((edges[1:] + edges[:-1]) / 2, barks, edges_hz) / 1000
    thresholds_db = 3.64 * khz**-0.8 - 6.5 * np.exp(-0.6 * (khz - 3.3) ** 2) + 1e-3 * khz**4
    shares = overlap.clip(0) * (high_pass / np.diff(barks))[:, None]
    return shares.astype(np.float32), (10 ** (thresholds_db / 10)).astype(np.float32), float(edges[-1] - edges[0])


def disturbance(estimate: Tensor, target: Tensor, degraded: Tensor, bin_hz: float) -> tuple[Tensor, Tensor]:
    """Power spectra of 32 ms frames, (batch, frames, bins) -> how far the raw score falls below 4.5, and the colouring.

    PESQ forgives a steady colouring, so a network would learn a resonance that scores well and sounds boxy. The
    colouring, the error of the speech's long-term spectrum in nepers, has to go into any loss that holds the score.
    """
    shares, thresholds, width = (torch.as_tensor(each, device=target.device) for each in _bark_bands(bin_hz))
    low, high = (round(hz / bin_hz) for hz in LEVEL_BAND_HZ)
    gain, wanted_gain = (LISTENING_LEVEL / _level(power[..., low:high]) for power in (estimate, target))
    ours, theirs = estimate[..., : len(shares)] @ shares * gain, target[..., : len(shares)] @ shares * wanted_gain

    def audible(power: Tensor, factor: float = 1) -> Tensor:
        return power * (power > factor * thresholds)

    speaking = audible(theirs, 100).sum(dim=2, keepdim=True) > 1e7
    made, said, given = (
        ((power[..., : len(shares)] @ shares) * wanted_gain * speaking).mean(dim=1).add(1e5).log()
        for power in (estimate, target, degraded)
    )
    # A band that the input lacks may stay empty.
    colouring = ((made - made.detach().clamp(torch.minimum(said, given), said)).square().mean(dim=1) + 1e-3).sqrt()
    colours = [(audible(power, 100) * speaking).mean(dim=1, keepdim=True) + 1000 for power in (ours, theirs)]
    theirs = theirs * (colours[0] / colours[1]).clamp(0.01, 100)
    # Slow changes of gain are forgiven too.
    frame_power = audible(theirs).sum(dim=2, keepdim=True)
    gains = (frame_power + 5e3) / (audible(ours).sum(dim=2, keepdim=True) + 5e3)
    gains = torch.cat([gains[:, :1], 0.8 * gains[:, 1:] + 0.2 * gains[:, :-1]], dim=1)
    ours = ours * gains.clamp(3e-4, 5)

    loud, wanted = (
        (
            LOUDNESS_SCALE * (2 * thresholds) ** ZWICKER_POWER * ((0.5 + 0.5 * p / thresholds) ** ZWICKER_POWER - 1)
        ).relu()
        for p in (ours, theirs)
    )
    heard = ((loud - wanted).abs() - 0.25 * torch.minimum(loud, wanted)).relu()
    # What is added disturbs more than what is missing.
    added = ((ours + 50) / (theirs + 50)) ** 1.2
    added = added.clamp(max=12) * (added - 2.5).clamp(0, 1)
    either_way = (heard.square().mean(dim=2) * width / BANDS + 1e-8).sqrt() * width
    emphasis = ((frame_power[..., 0] + 1e5) / 1e7) ** -0.04
    one_way = (heard * added).mean(dim=2) * width
    return 0.1 * _over_time(either_way * emphasis) + 0.0309 * _over_time(one_way * emphasis), colouring


def opinion_score(disturbances: Tensor) -> Tensor:
    """P.862.2's mapping."""
    return 0.999 + 4 * (1.3669 * (4.5 - disturbances) - 3.8224).sigmoid()


def _level(power: Tensor) -> Tensor:
    return power.sum(dim=2, keepdim=True).mean(dim=1, keepdim=True) + 1e-6


def _over_time(frames: Tensor) -> Tensor:
    """The worst frames decide a syllable, and syllables count by their squares."""
    size = min(SYLLABLE_FRAMES, frames.shape[1])
    syllables = frames.clamp(max=LOUDEST_FRAME).pow(6).unfold(1, size, max(size // 2, 1)).mean(dim=2) + 1e-12
    return syllables.pow(1 / 3).mean(dim=1).sqrt()
