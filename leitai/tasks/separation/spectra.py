"""`leitai.runtime.spectra`, with gradients."""

import torch
from torch import Tensor, nn

from leitai.runtime.spectra import sine_window


def spectra_of(samples: Tensor, window: int) -> Tensor:
    """(batch, channels, time) -> (batch, real and imaginary, channels, frames, bins)."""
    frames = nn.functional.pad(samples, (window // 2, window - 1)).unfold(2, window, window // 2)
    spectra = torch.fft.rfft(frames * torch.from_numpy(sine_window(window)).to(samples.device))
    return torch.stack([spectra.real, spectra.imag], dim=1)


def masked_samples(masks: Tensor, spectra: Tensor, length: int) -> Tensor:
    """(batch, sources, frames, bins), over the first channel -> (batch, sources, time)."""
    frames = torch.fft.irfft(torch.complex(masks * spectra[:, 0, :1], masks * spectra[:, 1, :1]))
    heads, tails = (frames * torch.from_numpy(sine_window(frames.shape[-1])).to(frames.device)).chunk(2, dim=-1)
    return (heads[:, :, 1:] + tails[:, :, :-1]).flatten(2)[..., :length]
