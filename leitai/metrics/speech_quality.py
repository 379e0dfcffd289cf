"""PESQ and ESTOI, as the CCF AATC 2025 scorer prepares its signals for them."""

import importlib.util
import warnings

import numpy as np

from leitai.errors import UserError
from leitai.runtime.frontend import fitted, resample

HAS_PESQ = importlib.util.find_spec("pesq") is not None
NARROW_RATE, WIDE_RATE = 8000, 16000
# The ITU's code has room for 50 utterances, and writes past its memory where there are more.
LONGEST_PESQ_SECONDS = 30


class Unscorable(UserError):
    """One file has no score."""


def like_reference(estimate: np.ndarray, rate: int, reference: np.ndarray, reference_rate: int) -> np.ndarray:
    return fitted(resample(estimate, rate, reference_rate), len(reference))


def pesq_score(reference: np.ndarray, estimate: np.ndarray, rate: int) -> float:
    """Wide-band, or narrow-band under 16 kHz. A long file's is the mean of its pieces that hold speech."""
    import pesq

    own_rate, mode = (WIDE_RATE, "wb") if rate >= WIDE_RATE else (NARROW_RATE, "nb")
    count, scores = -(-len(reference) // (LONGEST_PESQ_SECONDS * rate)), []
    pieces = (np.array_split(resample(each, rate, own_rate), count) for each in (reference, estimate))
    for wanted, found in zip(*pieces, strict=True):
        if not wanted.any():
            continue
        score = pesq.pesq(own_rate, wanted, found, mode, on_error=pesq.PesqError.RETURN_VALUES)
        if score == pesq.PesqError.BUFFER_TOO_SHORT:
            raise Unscorable("PESQ needs a quarter of a second")
        if score != pesq.PesqError.NO_UTTERANCES_DETECTED:
            scores.append(score)
    if not scores:
        raise Unscorable("PESQ finds no speech in the reference")
    if not np.min(scores) > 0:
        raise Unscorable("PESQ finds the estimate silent")
    return float(np.mean(scores))


def estoi_score(reference: np.ndarray, estimate: np.ndarray, rate: int) -> float:
    import pystoi

    if not reference.any():
        raise Unscorable("ESTOI finds no speech in the reference")
    np.random.seed(0)  # it dithers with the global generator
    with warnings.catch_warnings():
        warnings.filterwarnings("error", "Not enough STFT frames")
        try:
            return float(pystoi.stoi(reference, estimate, rate, extended=True))
        except (RuntimeWarning, ValueError):
            raise Unscorable("ESTOI needs 0.4 s of speech") from None
