"""A causal restorer. It scales each bin's magnitude, adds what is missing, and may turn the phase."""

from typing import Self

import torch
from pydantic import model_validator
from torch import Tensor, nn

from leitai.models.band_split import BandConfig, Block, Merge, Split
from leitai.runtime.framing import BINS, HOP, RECTIFIED_SHARE, SAMPLE_RATE, SINE, WINDOW

SPEECH_BINS = 8000 * WINDOW // SAMPLE_RATE
# The running mean forgets in about this many frames. A call may hold 40 times as many before its weights overflow.
MEAN_FRAMES = 100
TINY_POWER = 1e-20
# Adding starts nearly switched off, so that an untrained network leaves speech as it is.
ADDING_OFFSET = 5.0


class RestorerConfig(BandConfig):
    phase: bool = False

    @model_validator(mode="after")
    def _tiers_cover_the_spectrum(self) -> Self:
        if self.bins != BINS:
            raise ValueError(f"the tiers hold {self.bins} bins, and the spectrum has {BINS}")
        return self


class RestorerNetwork(nn.Module):
    """Magnitudes are cube roots, heard against their running mean, so the input's level changes nothing."""

    def __init__(self, config: RestorerConfig) -> None:
        super().__init__()
        self.config = config
        self.split = Split(config, 4 if config.phase else 2)
        self.blocks = nn.ModuleList(Block(config) for _ in range(config.blocks))
        self.merge = Merge(config, 3 if config.phase else 2)

    def first_state(self, batch: int) -> tuple[Tensor, ...]:
        config, zeros = self.config, self.split.places.new_zeros
        memory = (config.blocks, batch * config.bands, config.memory)
        return zeros(1, batch, BINS + 1), zeros(memory), zeros(memory)

    def forward(self, spectra: Tensor, sums: Tensor, hidden: Tensor, cell: Tensor) -> tuple[Tensor, ...]:
        """(frames, batch, bins, 2) and the state before -> restored spectra and the state after."""
        real, imaginary = spectra.unbind(-1)
        power = real * real + imaginary * imaginary + TINY_POWER
        root = (power.log() / 6).exp()
        mean, sums = _running_mean(root, sums)
        level = mean[..., :SPEECH_BINS].mean(dim=-1, keepdim=True)
        heard = [(root / level + 0.25).log(), (root / (mean + 0.1 * level) + 0.25).log()]
        if self.config.phase:
            heard += [part / (root * root * level) for part in (real, imaginary)]

        x, states = self.split(2 * torch.stack(heard, dim=-1)), []
        for index, block in enumerate(self.blocks):
            x, *state = block(x, hidden[index : index + 1], cell[index : index + 1])
            states.append(state)
        mask, adding, *turn = self.merge(x).float().unbind(-1)

        frame_level = root[..., :SPEECH_BINS].mean(dim=-1, keepdim=True)
        gain = 2 * (mask.sigmoid() + (adding - ADDING_OFFSET).sigmoid() * (frame_level / root))
        gain = gain * gain * gain
        if turn:
            cosine, sine = turn[0].cos(), turn[0].sin()
            real, imaginary = real * cosine - imaginary * sine, real * sine + imaginary * cosine
        return torch.stack([real * gain, imaginary * gain], dim=-1), sums, *map(torch.cat, zip(*states, strict=True))

    def restore(self, samples: Tensor) -> Tensor:
        """(batch, time) -> (batch, time), framed as `Framer` does."""
        window, length = torch.from_numpy(SINE).to(samples.device), samples.shape[1]
        padded = nn.functional.pad(samples + RECTIFIED_SHARE * samples.abs(), (HOP, HOP + -length % HOP))
        spectra = torch.fft.rfft(padded.unfold(1, WINDOW, HOP).transpose(0, 1) * window).contiguous()
        restored = self(torch.view_as_real(spectra), *self.first_state(len(samples)))[0]
        heads, tails = (torch.fft.irfft(torch.view_as_complex(restored)) * window).chunk(2, dim=-1)
        return (heads[1:] + tails[:-1]).transpose(0, 1).flatten(1)[:, :length]


def _running_mean(values: Tensor, sums: Tensor) -> tuple[Tensor, Tensor]:
    """An exponential mean over frames. A last column of ones counts the weight, so the first frames are unbiased."""
    counted = nn.functional.pad(values, (0, 1), value=1.0)
    growth = (counted[:, :1, -1:].cumsum(dim=0) / MEAN_FRAMES).exp()
    totals = sums + (counted * growth).cumsum(dim=0)
    return totals[..., :-1] / totals[..., -1:], totals[-1:] / growth[-1:]
