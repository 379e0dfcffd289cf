"""GTCRN and RNNoise, each run frame by frame from its published file."""

import ctypes
from collections.abc import Callable
from pathlib import Path

import numpy as np

from leitai.arguments import Parser
from leitai.runtime.framing import SAMPLE_RATE
from leitai.runtime.frontend import FULL_SCALE, fitted, resample
from leitai.runtime.session import open_session

Enhancer = Callable[[np.ndarray], np.ndarray]  # mono at 44.1 kHz, in and out
RNNOISE_RATE, RNNOISE_FRAME, RNNOISE_DELAY = 48000, 480, 960
GTCRN_RATE, GTCRN_HOP = 16000, 256


def peers_parser(description: str | None) -> Parser:
    parser = Parser(description)
    parser.add_argument("--gtcrn", type=Path, required=True, help="its stream/onnx_models/gtcrn_simple.onnx")
    parser.add_argument("--rnnoise", type=Path, required=True, help="its librnnoise.so")
    return parser


def rnnoise(path: Path) -> Enhancer:
    library = ctypes.CDLL(str(path.absolute()))
    library.rnnoise_create.restype = ctypes.c_void_p
    library.rnnoise_process_frame.argtypes = [ctypes.c_void_p] * 3

    def enhance(samples: np.ndarray) -> np.ndarray:
        heard = resample(samples, SAMPLE_RATE, RNNOISE_RATE) * np.float32(FULL_SCALE)
        heard = np.pad(heard, (0, RNNOISE_DELAY + -len(heard) % RNNOISE_FRAME))
        state = ctypes.c_void_p(library.rnnoise_create(None))
        for address in range(heard.ctypes.data, heard.ctypes.data + heard.nbytes, 4 * RNNOISE_FRAME):
            library.rnnoise_process_frame(state, address, address)
        library.rnnoise_destroy(state)
        return fitted(resample(heard[RNNOISE_DELAY:] / FULL_SCALE, RNNOISE_RATE, SAMPLE_RATE), len(samples))

    return enhance


def gtcrn(path: Path) -> Enhancer:
    session, window = open_session(path, 1), np.sin(np.pi * np.arange(2 * GTCRN_HOP) / (2 * GTCRN_HOP))

    def enhance(samples: np.ndarray) -> np.ndarray:
        heard = np.pad(resample(samples, SAMPLE_RATE, GTCRN_RATE), (GTCRN_HOP, 2 * GTCRN_HOP))
        state = {each.name: np.zeros(each.shape, np.float32) for each in session.get_inputs()[1:]}
        made = np.zeros_like(heard)
        for first in range(0, len(heard) - len(window) + 1, GTCRN_HOP):
            spectrum = np.fft.rfft(heard[first : first + len(window)] * window).astype(np.complex64)
            found, *after = session.run(None, {"mix": spectrum.view(np.float32).reshape(1, -1, 1, 2), **state})
            state = dict(zip(state, after, strict=True))
            made[first : first + len(window)] += np.fft.irfft(found.ravel().view(np.complex64)) * window
        return fitted(resample(made[GTCRN_HOP:], GTCRN_RATE, SAMPLE_RATE), len(samples))

    return enhance
