"""Conv-TasNet (Luo and Mesgarani, 2019), without the skip path, as the separation challenge's baseline has it."""

from typing import Literal

from pydantic import Field, PositiveInt
from torch import Tensor, nn

from leitai.config import Section

EPSILON = 1e-8


class ConvTasNetConfig(Section):
    name: Literal["conv_tasnet"]
    filters: PositiveInt = 256
    window: int = Field(default=32, ge=2, multiple_of=2)
    size: PositiveInt = 256
    hidden: PositiveInt = 512
    repeats: PositiveInt = 4
    dilations: PositiveInt = 6
    # The baseline's taps read frames t-3d, t-2d and t-d. The paper's read t-d, t and t+d.
    past_only: bool = True


class ConvTasNet(nn.Module):
    def __init__(self, config: ConvTasNetConfig, sources: int) -> None:
        super().__init__()
        self.sources, self.hop = sources, config.window // 2
        self.encoder = nn.Conv1d(1, config.filters, config.window, self.hop, bias=False)
        self.norm = nn.LayerNorm(config.filters, EPSILON)
        self.bottleneck = nn.Conv1d(config.filters, config.size, 1, bias=False)
        self.blocks = nn.Sequential(*(_Block(config, 2**n) for n in [*range(config.dilations)] * config.repeats))
        self.masks = nn.Conv1d(config.size, sources * config.filters, 1, bias=False)
        self.decoder = nn.Linear(config.filters, config.window, bias=False)

    def forward(self, samples: Tensor) -> Tensor:
        """(batch, time) -> (batch, sources, time), each source at a level of its own."""
        encoded = self.encoder(nn.functional.pad(samples, (self.hop, 2 * self.hop))[:, None]).relu()
        masks = self.masks(self.blocks(self.bottleneck(self.norm(encoded.transpose(1, 2)).transpose(1, 2)))).relu()
        masked = masks.reshape(samples.shape[0], self.sources, self.encoder.out_channels, -1) * encoded[:, None]
        # Overlapping and adding is the transposed convolution, and several times as fast.
        heads, tails = self.decoder(masked.transpose(2, 3)).float().chunk(2, dim=3)
        return (heads[:, :, 1:] + tails[:, :, :-1]).flatten(2)[..., : samples.shape[1]]


class _Block(nn.Module):
    def __init__(self, config: ConvTasNetConfig, dilation: int) -> None:
        super().__init__()
        hidden = config.hidden
        self.padding = (3 * dilation, 0) if config.past_only else (dilation, dilation)
        self.widen = nn.Sequential(nn.Conv1d(config.size, hidden, 1, bias=False), *_activation(hidden))
        self.taps = nn.Conv1d(hidden, hidden, 3, dilation=dilation, groups=hidden, bias=False)
        self.narrow = nn.Sequential(*_activation(hidden), nn.Conv1d(hidden, config.size, 1, bias=False))

    def forward(self, x: Tensor) -> Tensor:
        return x + self.narrow(self.taps(nn.functional.pad(self.widen(x), self.padding))[..., : x.shape[2]])


def _activation(channels: int) -> tuple[nn.Module, nn.Module]:
    """One group makes it the paper's global layer norm."""
    return nn.PReLU(), nn.GroupNorm(1, channels, EPSILON)
