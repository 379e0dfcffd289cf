"""A multi-resolution spectrogram discriminator (Jang et al., 2021)."""

import torch
from torch import Tensor, nn

FRAMES = (512, 1024, 2048)


class Discriminator(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        shapes = [(1, channels), (channels, channels), (channels, channels)]
        self.judges = nn.ModuleList(
            nn.Sequential(
                *(nn.Conv2d(*shape, (3, 9), (1, 4 if shape[0] == 1 else 2), (1, 4)) for shape in shapes),
                nn.Conv2d(channels, 1, 3, padding=1),
            )
            for _ in FRAMES
        )

    def forward(self, samples: Tensor, top_share: Tensor) -> list[list[Tensor]]:
        """Each judge's feature maps, the last of which is its verdict. It hears up to this share of the band."""
        found = []
        for frame, layers in zip(FRAMES, self.judges, strict=True):
            window = torch.hann_window(frame, device=samples.device)
            spectra = torch.view_as_real(torch.fft.rfft(samples.unfold(1, frame, frame // 2) * window))
            heard = torch.linspace(0, 1, frame // 2 + 1, device=samples.device) < top_share[:, None, None]
            maps = [((spectra.square().sum(dim=-1) + 1e-5) ** 0.15 * heard)[:, None]]
            for layer in layers.children():
                maps.append(layer(nn.functional.leaky_relu(maps[-1], 0.2)))
            found.append([each.float() for each in maps[1:]])
        return found
