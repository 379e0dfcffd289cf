"""Hot words: names and terms that the search is to favour."""

import re
import sys
from collections.abc import Collection
from pathlib import Path

from leitai.errors import UserError
from leitai.files import numbered_lines
from leitai.recognition.text import CHARACTERS, words
from leitai.recognition.units import Units

Spelling = tuple[int, ...]
DEFAULT_BOOST = 2.0
LARGEST_BOOST = 20.0
# A phrase and its boost. After a bare space a number is a boost only if Chinese precedes it, since iPhone 15 is a name.
LINE = re.compile(rf"(.*?)(?:(?:\s*[\t:：,，;]\s*|(?<=[{CHARACTERS}]) +)([-+]?\d*[.,]?\d+(?:[eE][-+]?\d+)?))?[\s,;]*")
SEVERAL = re.compile(rf"\w\s*[,，、;；|\t]\s*\w|[{CHARACTERS}]{{2}}[\s/]+[{CHARACTERS}]{{2}}")


class HotWords:
    """A phrase's units earn their boost at once, which keeps it in the beam, and repay it if the phrase breaks off.

    The state is the longest end of the prefix that begins a phrase (Aho and Corasick, 1975).
    """

    start: Spelling = ()

    def __init__(self, boosts: dict[Spelling, float]) -> None:
        self.rewards = {phrase: boost * len(phrase) for phrase, boost in boosts.items()}
        self.lent: dict[Spelling, float] = {(): 0.0}
        for phrase, boost in boosts.items():
            for size in range(1, len(phrase)):
                self.lent[phrase[:size]] = max(boost * size, self.lent.get(phrase[:size], 0.0))
        self.favoured: Collection[int] = {unit for phrase in boosts for unit in phrase}
        self.most = 2 * max(self.rewards.values(), default=0.0)

    def step(self, state: Spelling, unit: int) -> tuple[Spelling, float]:
        ends = [(*state, unit)[first:] for first in range(len(state) + 2)]
        after = next(end for end in ends if end in self.lent)
        earned = max(self.rewards.get(end, 0.0) for end in ends)
        return after, earned + self.lent[after] - self.lent[state]

    def end(self, state: Spelling) -> float:
        return -self.lent[state]

    def total(self, units: Spelling) -> float:
        state, total = self.start, 0.0
        for unit in units:
            state, added = self.step(state, unit)
            total += added
        return total + self.end(state)


def read_phrases(path: Path, encoding: str = "utf-8") -> list[tuple[str, str, float]]:
    """Each phrase's origin, text and boost."""
    phrases = []
    for origin, line in numbered_lines(path, encoding):
        if not (match := LINE.fullmatch(re.sub(r'"|(^|\s)#.*', "", line))) or not words(match[1]):
            continue
        phrase, boost = match[1], float(match[2].replace(",", ".")) if match[2] else DEFAULT_BOOST
        if not 0 < boost <= LARGEST_BOOST:
            raise UserError(f"{origin}: the boost is {boost:g}. Give one above 0 and up to {LARGEST_BOOST:g}.")
        if SEVERAL.search(phrase):
            raise UserError(f"{origin}: '{phrase}' looks like a list. Give each phrase a line, without gaps inside it.")
        phrases.append((origin, phrase, boost))
    if not phrases:
        raise UserError(f"{path} holds no hot words. Give it a phrase a line.")
    return phrases


def read_hotwords(path: Path, units: Units, encoding: str = "utf-8") -> HotWords:
    boosts = {}
    for origin, phrase, boost in read_phrases(path, encoding):
        if lacking := " ".join(symbol for symbol in units.split(phrase) if symbol not in units.ids):
            print(f"warning: {origin}: the model cannot write {lacking}, so '{phrase}' is left out", file=sys.stderr)
        else:
            boosts[tuple(units.encode(phrase))] = boost
    if not boosts:
        raise UserError(f"the model can write none of the hot words in {path}")
    return HotWords(boosts)
