"""Making fluent speech stutter, at the rates of AS-70. The words that were meant stay the same."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple, TypeVar

import numpy as np
import scipy
from numpy.random import Generator

from leitai.recognition.text import is_spelt, joined
from leitai.runtime.frontend import resample
from leitai.stutter.events import KINDS, Event
from leitai.stutter.splicing import Background, faded, spliced, stretched
from leitai.stutter.syllables import Syllable

Choice = TypeVar("Choice")

# Counted in AS-70: the median events in 100 characters, and how often each kind, length and filler occurs.
RATES = {"mild": 5.3, "moderate": 9.5, "severe": 18.6}
KIND_COUNTS = (7202, 2737, 3882, 16972, 6860)
REPEATED_LENGTHS = {1: 64, 2: 25, 3: 6}
FILLERS = {"嗯": 55, "呃": 36, "啊": 8}
# Chosen, not counted.
FILLER_TOP_HZ = {"嗯": 450, "呃": 1400, "啊": 3000}
COPIES = {1: 65, 2: 25, 3: 10}
SHORTEST_SYLLABLE_SECONDS, HELD_SECONDS = 0.08, 0.08


class Edit(NamedTuple):
    kind: str
    first: int  # the syllables that it concerns
    length: int = 1
    copies: int = 1
    filler: str = ""


def plan(
    syllables: Sequence[Syllable], rate: int, per_hundred: float, shares: Sequence[float], rng: Generator
) -> list[Edit]:
    """Edits that do not overlap. `shares` weighs the kinds."""
    usable = [
        index for index, each in enumerate(syllables) if each.end - each.start >= SHORTEST_SYLLABLE_SECONDS * rate
    ]
    count = min(rng.binomial(len(syllables), per_hundred / 100), len(usable))
    firsts, edits = sorted(rng.choice(usable, count, replace=False).tolist()), []
    for first, following in zip(firsts, [*firsts[1:], len(syllables)], strict=False):
        kind = _draw(dict(zip(KINDS, shares, strict=True)), rng)
        length = min(_draw(REPEATED_LENGTHS, rng), following - first) if kind == "wr" else 1
        edits.append(Edit(kind, first, length, _draw(COPIES, rng), _draw(FILLERS, rng)))
    return edits


def marked_up(words: Sequence[str], syllables: int, edits: Sequence[Edit]) -> str:
    """Where there are not as many syllables as words, a mark goes to the word at the same share of the text."""
    before, after = [""] * len(words), [""] * len(words)
    for edit in edits if words else ():
        first, last = (index * len(words) // syllables for index in (edit.first, edit.first + edit.length - 1))
        if edit.kind == "i":
            before[first] += f"{edit.filler}/i"
        elif edit.kind == "wr":
            after[last] += f"[{joined(list(words[first : last + 1]) * edit.copies)}]"
        else:
            after[first] = f"/{edit.kind}{after[first]}"
    text = ""
    for opening, word, closing in zip(before, words, after, strict=True):
        text += opening + " " * (is_spelt(word) and bool(text or opening)) + word + closing
    return text


class Stutterer:
    def __init__(
        self,
        samples: np.ndarray,
        rate: int,
        syllables: Sequence[Syllable],
        rng: Generator,
        fillers: Sequence[np.ndarray] = (),
    ) -> None:
        """`fillers` are the speaker's own. Without any, they are made from the utterance's vowels."""
        self.samples, self.rate, self.syllables, self.rng, self.fillers = samples, rate, syllables, rng, fillers

    @cached_property
    def background(self) -> Background:
        return Background(self.samples, self.rate)

    def __call__(self, edits: Sequence[Edit]) -> tuple[np.ndarray, list[Event]]:
        parts, done = [], 0
        for edit in edits:
            start, end, sound = self._replacement(edit)
            parts += [self.samples[done : max(start, done)], sound]
            done = end
        result, starts = spliced([*parts, self.samples[done:]], self.rate)
        spans = zip(edits, starts[1::2], starts[2::2], strict=True)
        return result, [Event(edit.kind, start / self.rate, end / self.rate) for edit, start, end in spans]

    def _replacement(self, edit: Edit) -> tuple[int, int, np.ndarray]:
        """The span of the original that goes, and what stands in for it."""
        syllable = self.syllables[edit.first]
        if edit.kind == "p":
            start, end = self._held(syllable, onset=self.rng.random() < 0.35)
            return (
                start,
                end,
                self._wavering(stretched(self.samples[start:end], self._some(0.35, 1.0), self.rate, self.rng)),
            )
        sounds = list(self._inserted(edit, syllable))
        silent = np.concatenate([np.zeros(each, np.float32) if isinstance(each, int) else each for each in sounds])
        return syllable.start, syllable.start, silent + self.background(len(silent), self.rng)

    def _inserted(self, edit: Edit, syllable: Syllable) -> Iterator[np.ndarray | int]:
        """Sounds, and pauses as their lengths."""
        if edit.kind == "b":
            yield self._some(0.01, 0.1)
            if self.rng.random() < 0.6:  # the sound starts, and is choked off
                yield 0.5 * self._again(syllable.start, syllable.start + self._some(0.03, 0.06))
            yield self._some(0.35, 1.1)
        elif edit.kind == "i":
            yield from (self._some(0.02, 0.2), self._filler(edit.filler), self._some(0.03, 0.3))
        else:
            whole = self.syllables[edit.first + edit.length - 1].end
            yield self._some(0.01, 0.03)
            for _ in range(edit.copies + (edit.kind == "r")):
                onset = min(syllable.start + self._some(0.06, 0.13), syllable.start + 2 * (whole - syllable.start) // 3)
                yield from (self._again(syllable.start, whole if edit.kind == "wr" else onset), self._some(0.03, 0.22))

    def _again(self, start: int, end: int) -> np.ndarray:
        """Nobody says a thing twice alike: the length, the pitch and the loudness differ."""
        copy = self.samples[start:end]
        copy = stretched(copy, round(len(copy) * self.rng.uniform(0.9, 1.35)), self.rate, self.rng)
        copy = resample(copy, round(self.rate * self.rng.uniform(0.96, 1.04), -2), self.rate)
        return faded(
            self._wavering(copy) * self.rng.uniform(0.7, 1.15), self._some(0.005, 0.015), self._some(0.015, 0.04)
        )

    def _filler(self, name: str) -> np.ndarray:
        if self.fillers:
            return faded(
                self.fillers[int(self.rng.integers(len(self.fillers)))], self._some(0.01, 0.02), self._some(0.02, 0.04)
            )
        longest = sorted(self.syllables, key=lambda each: each.start - each.end)[:3]
        vowel = self.samples[slice(*self._held(longest[self.rng.integers(len(longest))], onset=False))]
        sound = stretched(vowel, self._some(0.2, 0.55), self.rate, self.rng)
        sound = resample(sound, round(self.rate * self.rng.uniform(0.88, 0.98), -2), self.rate)
        dull = scipy.signal.lfilter(*scipy.signal.butter(2, FILLER_TOP_HZ[name], fs=self.rate), sound)
        level = self.rng.uniform(0.35, 0.8) * vowel.std() / (dull.std() + 1e-10)
        return faded(self._wavering(level * dull), self._some(0.02, 0.05), self._some(0.05, 0.12))

    def _held(self, syllable: Syllable, onset: bool) -> tuple[int, int]:
        size = round(HELD_SECONDS * self.rate)
        start = syllable.start if onset else max(min(syllable.nucleus - size // 3, syllable.end - size), syllable.start)
        return start, min(start + size, syllable.end)

    def _wavering(self, sound: np.ndarray) -> np.ndarray:
        knots = [1, *self.rng.uniform(0.75, 1.15, 3), 1]
        return np.asarray(sound * np.interp(np.linspace(0, 4, len(sound)), range(5), knots), np.float32)

    def _some(self, least_seconds: float, most_seconds: float) -> int:
        return round(self.rng.uniform(least_seconds, most_seconds) * self.rate)


def _draw(counts: Mapping[Choice, float], rng: Generator) -> Choice:
    weights = np.array(list(counts.values()), float)
    return list(counts)[rng.choice(len(counts), p=weights / weights.sum())]
