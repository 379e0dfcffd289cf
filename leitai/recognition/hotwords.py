"""Hot words: names and terms that the search is to favour."""

import re
import sys
from collections.abc import Collection
from pathlib import Path

from leitai.errors import UserError
from leitai.files import numbered_lines
from leitai.recognition.units import Units

Spelling = tuple[int, ...]
DEFAULT_BOOST = 2.0
LARGEST_BOOST = 20.0
# A phrase, then after a tab, a colon or a comma its boost.
LINE = re.compile(r"(.*?)(?:\s*[\t:：,，]\s*([-+]?\d*\.?\d+))?[\s,;]*")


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


def read_hotwords(path: Path, units: Units, encoding: str = "utf-8") -> HotWords:
    boosts = {}
    for origin, line in numbered_lines(path, encoding):
        if line.startswith("#") or not (match := LINE.fullmatch(line)):
            continue
        phrase, boost = match[1], float(match[2] or DEFAULT_BOOST)
        if not 0 < boost <= LARGEST_BOOST:
            raise UserError(f"{origin}: the boost is {boost:g}. Give one above 0 and up to {LARGEST_BOOST:g}.")
        if re.search(r"\w\s*[,，、;；]\s*\w", phrase):
            raise UserError(f"{origin}: '{phrase}' looks like a list. Put each phrase on its own line, without commas.")
        if lacking := [symbol for symbol in units.split(phrase) if symbol not in units.ids]:
            hint = " A boost follows a colon: 'phrase: 3'." * any(symbol.strip("▁").isdigit() for symbol in lacking)
            print(
                f"warning: {origin}: the model cannot write {' '.join(lacking)}, so '{phrase}' is left out.{hint}",
                file=sys.stderr,
            )
        elif spelling := tuple(units.encode(phrase)):
            boosts[spelling] = boost
    return HotWords(boosts)
