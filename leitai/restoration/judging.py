"""One file's scores. What cannot be measured gets the lowest score there is, and a reason."""

from pathlib import Path
from typing import Any

import numpy as np

from leitai.audio import AudioError, AudioSource, read_audio
from leitai.metrics import dnsmos
from leitai.metrics.speech_quality import HAS_PESQ, Unscorable, estoi_score, like_reference, pesq_score
from leitai.metrics.word_accuracy import Heard, error_rate

NO_WHISPER = "none"
LOWEST = {"pesq": 1.0, "estoi": 0.0, **dict.fromkeys(dnsmos.KEYS, 1.0), "wacc": 0.0}
Row = dict[str, Any]


class Judge:
    def __init__(self, whisper: str, threads: int = 1) -> None:
        self.dnsmos, self.whisper = dnsmos.Dnsmos(threads), None
        self.measures = ({"pesq": pesq_score} if HAS_PESQ else {}) | {"estoi": estoi_score}
        if whisper != NO_WHISPER:
            from leitai.whisper import Whisper

            self.whisper = Whisper(whisper)

    def failed(self, problem: str, has_reference: bool = True) -> Row:
        compared = [*self.measures, *["wacc"] * bool(self.whisper)] * has_reference
        return {**{key: LOWEST[key] for key in (*dnsmos.KEYS, *compared)}, "problems": [problem]}

    def __call__(self, reference: Path | None, estimate: Path, said: Heard | None = None) -> Row:
        """`said` is Whisper's transcript of the reference, where that is known already."""
        try:
            samples, rate = _first_channel(estimate)
            wanted = _first_channel(reference) if reference else None
        except AudioError as error:
            return self.failed(str(error), bool(reference))
        if not samples.any():
            return self.failed("it is digital silence", bool(reference))
        row: Row = {**self.dnsmos(samples, rate), "problems": []}
        if wanted is None:
            return row
        aligned = like_reference(samples, rate, *wanted)
        for key, measure in self.measures.items():
            try:
                row[key] = measure(wanted[0], aligned, wanted[1])
            except Unscorable as error:
                row[key] = LOWEST[key]
                row["problems"].append(str(error))
        if self.whisper:
            said = said or self.whisper(*wanted)
            heard = said if rate == wanted[1] and np.array_equal(samples, wanted[0]) else self.whisper(samples, rate)
            row |= {"said": said, "heard": heard, "wacc": 100 * (1 - error_rate(said, heard))}
        return row


def _first_channel(path: Path) -> tuple[np.ndarray, int]:
    audio, rate = read_audio(AudioSource(str(path)))
    return np.ascontiguousarray(audio[0]), rate
