"""Filterbanks for training: by kaldifeat when it is installed, by lhotse otherwise.

Both give the numbers of `Frontend.fbank`, which decoding uses because it needs no torch.
"""

import importlib.util
import warnings
from collections.abc import Callable
from functools import cache

import numpy as np
import torch
from lhotse import Fbank, FbankConfig

from leitai.runtime.frontend import FULL_SCALE, PREEMPHASIS, Frontend

Extractor = Callable[[np.ndarray], np.ndarray]


@cache
def default_backend() -> str:
    if importlib.util.find_spec("kaldifeat") is None:
        return "lhotse"
    try:
        import kaldifeat  # noqa: F401
    except ImportError as error:
        print(f"note: kaldifeat does not load, so lhotse is used. utils/install_kaldifeat.sh rebuilds it. ({error})")
        return "lhotse"
    return "kaldifeat"


@cache
def extractor(frontend: Frontend, backend: str | None = None) -> Extractor:
    """A function from samples (time,) within ±1 to log-mels (frames, bins)."""
    compute = {"kaldifeat": _kaldifeat, "lhotse": _lhotse}[backend or default_backend()](frontend)
    return lambda samples: np.maximum(compute(samples.astype(np.float32) * np.float32(FULL_SCALE)), 0)


def _kaldifeat(frontend: Frontend) -> Extractor:
    import kaldifeat

    options = kaldifeat.FbankOptions()
    options.frame_opts.samp_freq = frontend.sample_rate
    options.frame_opts.frame_length_ms = frontend.frame_length_ms
    options.frame_opts.frame_shift_ms = frontend.frame_shift_ms
    options.frame_opts.window_type = frontend.window
    options.frame_opts.preemph_coeff = PREEMPHASIS
    options.frame_opts.dither = 0.0
    options.frame_opts.snip_edges = True
    options.mel_opts.num_bins = frontend.num_bins
    options.mel_opts.low_freq = frontend.low_hz
    options.mel_opts.high_freq = frontend.top_hz
    options.use_power = frontend.spectrum == "power"
    fbank = kaldifeat.Fbank(options)
    return lambda samples: fbank(torch.from_numpy(samples)).numpy()


def batch_extractor(frontend: Frontend) -> torch.nn.Module:
    """A layer from 16-bit values (items, time) to log-mels (items, frames, bins), before their floor."""
    layer: torch.nn.Module = _lhotse_fbank(frontend).extractor
    return layer


def _lhotse(frontend: Frontend) -> Extractor:
    fbank = _lhotse_fbank(frontend)
    return lambda samples: fbank.extract(samples, frontend.sample_rate)


def _lhotse_fbank(frontend: Frontend) -> Fbank:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # of snip_edges: frame counts are stored, never derived from durations
        return Fbank(
            FbankConfig(
                sampling_rate=frontend.sample_rate,
                frame_length=frontend.frame_length_ms / 1000,
                frame_shift=frontend.frame_shift_ms / 1000,
                window_type=frontend.window,
                preemph_coeff=PREEMPHASIS,
                snip_edges=True,
                num_filters=frontend.num_bins,
                low_freq=frontend.low_hz,
                high_freq=frontend.top_hz,
                use_fft_mag=frontend.spectrum == "magnitude",
            )
        )
