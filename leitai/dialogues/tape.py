"""One speaker's utterances as a tape, from which segments of any length are cut."""

import numpy as np

from leitai.metrics.timeline import runs

FRAME_SECONDS = 0.01
# A frame is speech within this range of the utterance's loud frames, and this far above its quiet ones.
RANGE_DB, ABOVE_FLOOR_DB = 30.0, 6.0
KEPT_PAUSE_FRAMES = 16
EDGE_FRAMES = 2
SEARCHED_SHARE, MOST_SEARCHED_FRAMES = 0.2, 25
SHORTEST_FRAMES = 12


class Take:
    """An utterance at a standard level, in frames, with its long pauses shortened: its span is then all speech."""

    def __init__(self, samples: np.ndarray, rate: int) -> None:
        size = round(FRAME_SECONDS * rate)
        frames = np.pad(samples, (0, -len(samples) % size)).reshape(-1, size)
        levels = 10 * np.log10(frames.var(axis=1) + 1e-12)
        quiet, loud = np.percentile(levels, [5, 95])
        speech = (levels > max(loud - RANGE_DB, min(quiet + ABOVE_FLOOR_DB, loud - ABOVE_FLOOR_DB))) & (levels > -100)
        kept = np.zeros(len(frames), bool)
        for first, last in runs(speech):
            kept[max(first - KEPT_PAUSE_FRAMES // 2, 0) : last + KEPT_PAUSE_FRAMES // 2] = True
        self.frames = (frames[kept] * 10 ** (-loud / 20)).astype(np.float16)
        self.levels, self.speech = levels[kept] - loud, speech[kept]


class Tape:
    """A `Voice`. Nothing is said twice."""

    def __init__(self, takes: list[Take]) -> None:
        self.frames = np.concatenate([take.frames for take in takes])
        self.levels = np.concatenate([take.levels for take in takes])
        self.spoken = np.flatnonzero(np.concatenate([take.speech for take in takes]))
        self.position = 0

    def __call__(self, seconds: float) -> np.ndarray | None:
        """It starts on speech, and ends at the quietest point near the length that is asked for."""
        wanted = max(round(seconds / FRAME_SECONDS), SHORTEST_FRAMES)
        leeway = min(round(SEARCHED_SHARE * wanted), MOST_SEARCHED_FRAMES)
        while len(ahead := self.spoken[np.searchsorted(self.spoken, self.position) :]):
            first = max(ahead[0] - EDGE_FRAMES, self.position)
            if first + wanted + leeway >= len(self.frames):
                break
            earliest = first + wanted - leeway
            self.position = earliest + int(self.levels[earliest : earliest + 2 * leeway + 1].argmin())
            said = ahead[: np.searchsorted(ahead, self.position)]
            if len(said) >= SHORTEST_FRAMES / 2:  # not a click or a breath
                frames = self.frames[first : min(said[-1] + 1 + EDGE_FRAMES, self.position)].astype(np.float32)
                ramp = np.linspace(0, 1, frames.shape[1], dtype=np.float32)
                frames[0] *= ramp
                frames[-1] *= ramp[::-1]
                return frames.ravel()
        return None
