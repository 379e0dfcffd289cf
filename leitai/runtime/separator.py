"""A separation model on the CPU, for a recording of any length, rate and number of channels."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from ..errors import UserError
from .card import read_card
from .classical import separate_by_nmf
from .continuity import Joiner
from .echoes import sharpened
from .frontend import fitted, resample
from .limiter import Limiter
from .session import ONNX_FILE, open_session
from .spectra import SAMPLE_RATE, SOURCES, samples_of, spectra_of

PIECE_SECONDS, OVERLAP_SECONDS = 12, 4
# In this band, two microphones a few centimetres apart differ by much less than this share of their power.
PAIR_BAND_HZ, PAIR_DIFFERENCE = (100, 700), 0.25
# And less than this share of the other channels' power is in bins that the first hardly hears.
UNHEARD_SHARE, UNHEARD_RATIO = 0.03, 50
WINDOW = 512


class Separator:
    def __init__(self, folder: Path, threads: int = 1) -> None:
        self.card = read_card(folder)
        if self.card["task"] != "separation":
            raise UserError(f"{folder} is a model for {self.card['task']}, and not for separation")
        self.method = self.card["method"]
        self.session = None if self.method == "nmf" else open_session(folder / ONNX_FILE, threads)

    def separate(self, blocks: Iterable[np.ndarray], rate: int) -> Iterator[np.ndarray]:
        """Blocks of (channels, time) give blocks of (sources, time) of the same total length, however they are cut."""
        size, overlap = PIECE_SECONDS * rate, OVERLAP_SECONDS * rate
        joiner, limiter, waiting = Joiner(rate, overlap), Limiter(rate), None
        for block in blocks:
            waiting = block if waiting is None else np.concatenate([waiting, block], axis=1)
            while waiting.shape[1] > size:
                yield limiter(joiner(self._piece(waiting[:, :size], rate), last=False))
                waiting = waiting[:, size - overlap :]
        if waiting is not None and waiting.shape[1]:
            yield limiter(joiner(self._piece(waiting, rate), last=True))

    def __call__(self, audio: np.ndarray, rate: int) -> np.ndarray:
        """(channels, time) -> (sources, time)."""
        return np.concatenate([np.zeros((SOURCES, 0), np.float32), *self.separate([audio], rate)], axis=1)

    def _piece(self, audio: np.ndarray, rate: int) -> np.ndarray:
        heard = microphones(audio, rate)[: self.card["microphones"]]
        own = resample(np.pad(heard, ((0, 0), (0, 0 if rate == SAMPLE_RATE else rate // 100))).T, rate, SAMPLE_RATE).T
        if not (level := float(np.sqrt(np.square(own[0], dtype=np.float64).mean()))) > 1e-20:
            return np.zeros((SOURCES, audio.shape[1]), np.float32)
        sources = self._sources(own / np.float32(level)) * np.float32(level)
        sources = fitted(resample(sources.T, SAMPLE_RATE, rate).T, audio.shape[1])
        return sources if self.method == "waveform" else _completed(sources, heard[0])

    def _sources(self, samples: np.ndarray) -> np.ndarray:
        """(one or two microphones, time), at a level of 1 and the model's rate."""
        if self.session is None:
            return separate_by_nmf(samples, **self.card["settings"])
        if self.method == "waveform":
            (sources,) = self.session.run(None, {"samples": samples})[0]
            # A scale-invariant loss leaves level and sign open, so each output gets those that it has in the mixture.
            return np.asarray(sources * (sources @ samples[0] / (np.square(sources).sum(axis=1) + 1e-20))[:, None])
        spectra = spectra_of(samples[[0, -1]], self.card["window"])
        wanted = ["paired_masks" if len(samples) > 1 else "masks"]
        (masks,) = self.session.run(wanted, {"spectra": np.stack([spectra.real, spectra.imag])[None]})[0]
        masks = sharpened(masks, spectra) if len(samples) > 1 else masks
        return samples_of(masks * spectra[0], samples.shape[1])


def microphones(audio: np.ndarray, rate: int) -> np.ndarray:
    """The first two channels if they are close microphones. Ordinary stereo becomes one channel, their mean."""
    if len(audio) == 1 or np.array_equal(audio[0], audio[1]):
        return audio[:1] if len(audio) <= 2 else audio.mean(axis=0, keepdims=True)
    window = 2 * max(round(WINDOW / 2 * rate / SAMPLE_RATE), 1)
    low, high = (round(hz * window / rate) for hz in PAIR_BAND_HZ)
    first, second, *more = spectra_of(audio, window)
    bands = (each[:, low:high] for each in (first, first - second, first + second))
    power, apart, together = (np.square(np.abs(band)).sum() for band in bands)
    heard, other = np.square(np.abs(first)), np.square(np.abs([second, *more]))
    if apart <= PAIR_DIFFERENCE * power and other[other > UNHEARD_RATIO * heard].sum() <= UNHEARD_SHARE * other.sum():
        return audio[:2]
    # The mean of a channel and its inverse would be silence.
    return audio[:1] if together < PAIR_DIFFERENCE * power else audio.mean(axis=0, keepdims=True)


def _completed(sources: np.ndarray, mixture: np.ndarray) -> np.ndarray:
    """What lies above the model's band goes to the sources that are bright at the time, so that they sum again."""
    brightness = np.square(np.diff(sources, n=2, append=np.zeros((SOURCES, 2), np.float32)))
    starts = np.arange(0, len(mixture), WINDOW)
    energies = np.add.reduceat(brightness, starts, axis=1) + 1e-30
    shares = [np.interp(np.arange(len(mixture)), starts + WINDOW / 2, row) for row in energies / energies.sum(axis=0)]
    return np.asarray(sources + np.array(shares, np.float32) * (mixture - sources.sum(axis=0)))
