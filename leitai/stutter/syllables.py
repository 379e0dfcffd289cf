"""Finding syllables as the peaks of the vowels' loudness (Mermelstein, 1975), freely or near a forced alignment."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import scipy
import scipy.fft
import scipy.ndimage

HOP_SECONDS, WINDOW_HOPS = 0.01, 3
VOWEL_BAND_HZ = (250, 2500)
PROMINENCE_DB, SPEECH_RANGE_DB, SYLLABLE_RANGE_DB = 3.0, 22.0, 28.0
CLOSEST_HOPS, FARTHEST_EDGE_HOPS = 10, 25
# A recogniser marks a character up to this many hops after its vowel, or a few before.
DELAY_HOPS, SNAP_HOPS = range(-8, 31), 5


class Syllable(NamedTuple):
    """In samples."""

    start: int
    nucleus: int
    end: int


def find_syllables(samples: np.ndarray, rate: int, anchors: Sequence[float] | None = None) -> list[Syllable]:
    """With `anchors`, a time in each syllable, there is one syllable for each of them."""
    hop = round(HOP_SECONDS * rate)
    if len(samples) < (CLOSEST_HOPS + WINDOW_HOPS) * hop or not np.ptp(samples):
        return []
    vowels, whole = _levels(samples, rate, hop)
    if anchors is None:
        height = vowels.max() - SPEECH_RANGE_DB
        peaks = scipy.signal.find_peaks(vowels, height, distance=CLOSEST_HOPS, prominence=PROMINENCE_DB)[0].tolist()
    else:
        peaks = _near(np.rint(np.array(anchors) / HOP_SECONDS).astype(int), vowels)
    edges = [0, *(_boundary(vowels, left, right) for left, right in itertools.pairwise(peaks)), len(vowels)]
    found = []
    for peak, (first, last) in zip(peaks, itertools.pairwise(edges), strict=False):
        first, last = max(first, peak - FARTHEST_EDGE_HOPS), min(last, peak + FARTHEST_EDGE_HOPS)
        audible = first + np.flatnonzero(whole[first:last] > whole[peak] - SYLLABLE_RANGE_DB)
        first, last = (audible[0], audible[-1] + 1) if len(audible) else (first, first)
        found.append(Syllable(*(int(place + WINDOW_HOPS // 2) * hop for place in (first, peak, last))))
    return found


def _levels(samples: np.ndarray, rate: int, hop: int) -> tuple[np.ndarray, np.ndarray]:
    """In dB for each hop: of the vowels' band, and of everything."""
    frames = np.lib.stride_tricks.sliding_window_view(samples, WINDOW_HOPS * hop)[::hop]
    power = np.abs(scipy.fft.rfft(frames * np.hanning(frames.shape[1]).astype(np.float32))) ** 2
    hz = scipy.fft.rfftfreq(frames.shape[1], 1 / rate)
    bands = ((hz > VOWEL_BAND_HZ[0]) & (hz < VOWEL_BAND_HZ[1]), hz > VOWEL_BAND_HZ[0] / 3)
    vowels, whole = (10 * np.log10(power[:, band].sum(axis=1) + 1e-10) for band in bands)
    return scipy.ndimage.gaussian_filter1d(vowels, 1.5), whole


def _near(anchors: np.ndarray, vowels: np.ndarray) -> list[int]:
    delay = max(DELAY_HOPS, key=lambda delay: vowels.take(anchors - delay, mode="clip").sum())
    places = np.clip(anchors - delay, 0, len(vowels) - 1)
    halves = [0, *((places[:-1] + places[1:] + 1) // 2), len(vowels)]
    spans = (
        (max(a, at - SNAP_HOPS), min(b, at + SNAP_HOPS + 1))
        for at, a, b in zip(places, halves, halves[1:], strict=False)
    )
    return [int(first + vowels[first : max(last, first + 1)].argmax()) for first, last in spans]


def _boundary(vowels: np.ndarray, left: int, right: int) -> int:
    """The valley between two vowels holds the second one's consonant, so the boundary is where the valley begins."""
    between = vowels[left : right + 1]
    return left + max(int(np.argmax(between <= between.min() + 0.25 * (between[0] - between.min()))), left < right)
