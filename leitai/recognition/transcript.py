"""Recognised words with their times, and the forms in which they are written."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from leitai.recognition.text import joined

CUE_PAUSE_SECONDS, CUE_SECONDS, CUE_LETTERS = 0.5, 6.0, 32


class Word(NamedTuple):
    """A Chinese character, or a spelt word."""

    text: str
    start: float
    end: float
    confidence: float


def text_of(words: Sequence[Word]) -> str:
    return joined(word.text for word in words)


def ctm_lines(name: str, words: Sequence[Word]) -> list[str]:
    name = "_".join(name.split())
    return [f"{name} 1 {w.start:.2f} {w.end - w.start:.2f} {w.text} {w.confidence:.3f}" for w in words]


def srt_lines(words: Sequence[Word]) -> list[str]:
    lines = []
    for number, cue in enumerate(_cues(words), start=1):
        lines += [str(number), f"{_clock(cue[0].start)} --> {_clock(cue[-1].end)}", text_of(cue), ""]
    return lines


def _cues(words: Sequence[Word]) -> Iterator[list[Word]]:
    cue: list[Word] = []
    for word in words:
        if cue and (
            word.start - cue[-1].end > CUE_PAUSE_SECONDS
            or word.end - cue[0].start > CUE_SECONDS
            or len(text_of([*cue, word])) > CUE_LETTERS
        ):
            yield cue
            cue = []
        cue.append(word)
    if cue:
        yield cue


def _clock(seconds: float) -> str:
    whole, milliseconds = divmod(round(seconds * 1000), 1000)
    return f"{whole // 3600:02}:{whole // 60 % 60:02}:{whole % 60:02},{milliseconds:03}"
