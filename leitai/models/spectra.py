"""Power spectra inside a network."""

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn


class PowerSpectra(nn.Module):
    """(batch, samples) -> (batch, samples / hop, fft_size / 2 + 1). Frame t is centred on sample t · hop."""

    window: Tensor

    def __init__(self, length: int, hop: int, fft_size: int) -> None:
        super().__init__()
        self.length, self.hop, self.fft_size = length, hop, fft_size
        self.register_buffer("window", torch.hann_window(length), persistent=False)

    def forward(self, samples: Tensor) -> Tensor:
        padded = F.pad(samples.float(), (self.length // 2, self.length - self.length // 2 - self.hop))
        if torch.onnx.is_in_onnx_export():  # the exporter has no FFT
            basis = np.fft.rfft(np.diag(np.hanning(self.length + 1)[:-1]), self.fft_size).T
            kernels = torch.from_numpy(np.concatenate([basis.real, basis.imag]).astype(np.float32))
            squares = F.conv1d(padded[:, None], kernels[:, None], stride=self.hop).transpose(1, 2).square()
            return squares[..., : len(basis)] + squares[..., len(basis) :]
        spectra = torch.fft.rfft(padded.unfold(1, self.length, self.hop) * self.window, self.fft_size)
        powers: Tensor = spectra.real.square() + spectra.imag.square()
        return powers
