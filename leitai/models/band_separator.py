"""A band-split separator. Its masks come from the first microphone, and a second one refines them by direction."""

from typing import Literal, Self

import torch
from pydantic import PositiveInt, model_validator
from torch import Tensor, nn

from leitai.models.band_split import BandConfig, Block, Merge, Split
from leitai.models.directions import DirectionFinder, Directions

TINY_POWER = 1e-12


class BandSeparatorConfig(BandConfig):
    name: Literal["band_split"] = "band_split"
    tiers: tuple[tuple[PositiveInt, PositiveInt], ...] = ((20, 4), (4, 16), (2, 48), (1, 273))
    memory: PositiveInt = 24
    blocks: PositiveInt = 3
    direction_blocks: PositiveInt = 1

    @property
    def window(self) -> int:
        return 2 * (self.bins - 1)

    @model_validator(mode="after")
    def _tiers_make_a_spectrum(self) -> Self:
        if self.bins not in (129, 257, 513, 1025, 2049):
            raise ValueError(f"the tiers hold {self.bins} bins, and a spectrum has 129, 257, 513, 1025 or 2049")
        return self


class BandSeparator(nn.Module):
    """Masks add up to 1 in every bin, so the sources add up to the first microphone."""

    def __init__(self, config: BandSeparatorConfig, sources: int) -> None:
        super().__init__()
        self.window, self.split, self.merge = config.window, Split(config, 2), Merge(config, sources)
        self.blocks = nn.ModuleList(Block(config, two_way=True) for _ in range(config.blocks))
        for name, parameter in self.merge.layers.named_parameters():
            if name.endswith("weight"):
                nn.init.normal_(parameter, std=0.02)  # outputs that start alike would stay alike for long
        self.directions = DirectionFinder(config, config.direction_blocks)

    def forward(self, spectra: Tensor) -> tuple[Tensor, Tensor]:
        """The masks from the first microphone, and those from both."""
        logits, directions = self.listen(spectra, spectra)
        assert directions
        return logits.softmax(dim=1), self.directions.refine(logits, directions)

    def listen(self, spectra: Tensor, paired: Tensor | None) -> tuple[Tensor, Directions | None]:
        """(batch, real and imaginary, microphones, frames, bins) -> logits, (batch, sources, frames, bins).

        `paired` is the start of the batch, as far as it has two microphones.
        """
        power = spectra[:, 0, 0].square() + spectra[:, 1, 0].square()
        power = power / (power.mean(dim=(1, 2), keepdim=True) + TINY_POWER)
        loudness = 0.2 * (power + 1e-4).log() + 0.5
        x = self.split(torch.stack([loudness, 0.5 * power.sqrt().sqrt()], dim=-1).transpose(0, 1))
        for block in self.blocks:
            x = block(x)[0]
        logits = self.merge(x).permute(1, 3, 0, 2).contiguous().float()
        if paired is None:
            return logits, None
        count = paired.shape[0]
        return logits, self.directions(paired, power[:count], loudness[:count], x[:, :count].detach())
