"""A loss on what a frozen Whisper encoder hears, which spectral errors say little about."""

import torch
from torch import Tensor, nn

from leitai.runtime.framing import SAMPLE_RATE
from leitai.whisper import RATE, load_whisper

# Whisper's frames of 25 ms, every 10 ms, taken at the restorer's rate so that nothing is resampled.
WINDOW, HOP = SAMPLE_RATE // 40, SAMPLE_RATE // 100
SPEECH_LEVEL, RANGE_DECADES = 0.05, 8


class Listener(nn.Module):
    def __init__(self, name: str) -> None:
        super().__init__()
        processor, model = load_whisper(name, "loss.listener")
        self.encoder = model.get_encoder().requires_grad_(False).eval()
        filters = torch.from_numpy(processor.feature_extractor.mel_filters).float()
        self.filters = nn.Parameter(filters * (SPEECH_LEVEL * RATE / SAMPLE_RATE) ** 2, requires_grad=False)

    def forward(self, estimate: Tensor, target: Tensor) -> Tensor:
        """(batch, time) at a level of 1 -> (batch,): the distance of the encodings, as a share of the target's size."""
        ours, theirs = (self._powers(each) for each in (estimate, target))
        floor = theirs.amax(dim=(1, 2), keepdim=True) * 10**-RANGE_DECADES + 1e-10
        with torch.no_grad():
            wanted = self._encoded(theirs + floor)
        errors = (self._encoded(ours + floor) - wanted).square().mean(dim=(1, 2))
        return (errors / wanted.square().mean(dim=(1, 2)) + 1e-4).sqrt()

    def _powers(self, samples: Tensor) -> Tensor:
        frames = samples.unfold(1, WINDOW, HOP) * torch.hann_window(WINDOW, device=samples.device)
        spectra = torch.view_as_real(torch.fft.rfft(frames)[..., : len(self.filters)])
        with torch.autocast(samples.device.type, enabled=False):
            return spectra.square().sum(dim=3) @ self.filters

    def _encoded(self, powers: Tensor) -> Tensor:
        """Over the crop's own length, and not 30 s of padding."""
        encoder, gelu = self.encoder, nn.functional.gelu
        x = gelu(encoder.conv2(gelu(encoder.conv1((powers.log10().mT + 4) / 4)))).mT
        x = x + encoder.embed_positions.weight[: x.shape[1]].to(x.dtype)
        for layer in encoder.layers:
            x = layer(x, None)
        return encoder.layer_norm(x).float()
