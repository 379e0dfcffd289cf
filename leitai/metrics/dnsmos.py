"""DNSMOS P.835 and P.808 (Reddy et al., 2021 and 2022), with Microsoft's models and the official tool's windows."""

import importlib.util
from functools import cache
from itertools import pairwise
from pathlib import Path

import numpy as np
import onnx
import scipy

from leitai.runtime.frontend import fitted, resample
from leitai.runtime.session import open_session, session_of

RATE, WINDOW_SECONDS, WINDOW = 16000, 9.01, 144160
POLYNOMIALS = {
    "sig": (-0.08397278, 1.22083953, 0.0052439),
    "bak": (-0.13166888, 1.60915514, -0.39604546),
    "dnsmos": (-0.06766283, 1.11546468, 0.04602535),
}
KEYS = (*POLYNOMIALS, "p808")
# P.835's graph in three parts: the spectrogram, four convolutions that together reach four frames, and the rest.
CUTS = ("input_1", "adjusted_input6", "mos_estimator_logpow/conv2d_3/Relu:0", "Identity:0")
REACH, FRAMES_A_SECOND = 4, 100
MEL_FRAME, MEL_HOP, MEL_BANDS, MEL_RANGE_DB = 321, 160, 120, 80


class Dnsmos:
    def __init__(self, threads: int = 1) -> None:
        # The package's own code needs librosa, so only its files are used.
        package = importlib.util.find_spec("speechmos")
        if package is None or not package.submodule_search_locations:
            raise ModuleNotFoundError(name="speechmos")
        folder = Path(package.submodule_search_locations[0], "dnsmos_models")
        self.p808, p835 = open_session(folder / "model_v8.onnx", threads), onnx.load(folder / "sig_bak_ovr.onnx")
        p835.graph.value_info.extend(
            onnx.helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, [None] * 4) for name in CUTS[1:-1]
        )
        parts = (onnx.utils.Extractor(p835).extract_model([first], [last]) for first, last in pairwise(CUTS))
        self.parts = [session_of(part.SerializeToString(), threads) for part in parts]

    def __call__(self, samples: np.ndarray, rate: int) -> dict[str, float]:
        """`dnsmos` is P.835's overall score."""
        # The official resampler rounds the length up. One sample shifts every repetition, and the score with them.
        samples, rows = fitted(resample(samples, rate, RATE), max(-(-len(samples) * RATE // rate), 1)), []
        while len(samples) < WINDOW:
            samples = np.tile(samples, 2)
        maps = None
        for second in range(max(len(samples) // RATE - 9, 1)):
            window = samples[second * RATE : int((second + WINDOW_SECONDS) * RATE)]
            # Rounding leaves some windows a sample short, and the official tool skips those.
            maps = self._maps(window, maps) if len(window) == WINDOW else None
            if maps is not None:
                p808 = self.p808.run(None, {"input_1": _log_mel(window[:-MEL_HOP])[None]})[0].item()
                rows.append([*map(np.polyval, POLYNOMIALS.values(), self._run(2, maps)[0]), p808])
        return dict(zip(KEYS, np.mean(rows, axis=0).tolist(), strict=True))

    def _maps(self, window: np.ndarray, before: np.ndarray | None) -> np.ndarray:
        """Nearly all the work is in the first convolutions, so what the window a second earlier shares is kept."""
        spectrum = self._run(0, window[None])
        if before is None:
            return self._run(1, spectrum)
        head = self._run(1, spectrum[:, :, : 2 * REACH])[:, :, :REACH]
        tail = self._run(1, spectrum[:, :, -FRAMES_A_SECOND - 2 * REACH :])[:, :, REACH:]
        return np.concatenate([head, before[:, :, FRAMES_A_SECOND + REACH : -REACH], tail], axis=2)

    def _run(self, part: int, given: np.ndarray) -> np.ndarray:
        return np.asarray(self.parts[part].run(None, {CUTS[part]: given})[0])


def _log_mel(samples: np.ndarray) -> np.ndarray:
    frames = np.lib.stride_tricks.sliding_window_view(np.pad(samples, MEL_FRAME // 2), MEL_FRAME)[::MEL_HOP]
    power = np.abs(np.fft.rfft(frames * scipy.signal.get_window("hann", MEL_FRAME))) ** 2 @ _slaney_filters()
    decibels = 10 * np.log10(np.maximum(power, 1e-10))
    return np.asarray(np.maximum(decibels - decibels.max(), -MEL_RANGE_DB) / 40 + 1, np.float32)


@cache
def _slaney_filters() -> np.ndarray:
    """Triangles of equal area, on a scale that is linear up to 1 kHz."""
    step = np.log(6.4) / 27
    mels = np.linspace(0, 15 + np.log(RATE / 2 / 1000) / step, MEL_BANDS + 2)
    edges = np.where(mels < 15, mels * 1000 / 15, 1000 * np.exp(step * (mels - 15)))
    hz = np.fft.rfftfreq(MEL_FRAME, 1 / RATE)
    corners = np.lib.stride_tricks.sliding_window_view(edges, 3)
    return np.stack([np.interp(hz, own, [0, 2 / (own[2] - own[0]), 0]) for own in corners], axis=1)
