"""CTC prefix beam search (Hannun et al., 2014), frame by frame, so that it also serves a stream."""

import math
from collections.abc import Collection, Sequence
from operator import itemgetter
from typing import Any, Protocol

import numpy as np

# A hot word's unit is tried wherever it is at least this likely, though it be not among the frame's best.
FAINTEST_LOG_PROB = -12.0
SMALLEST = 1e-300


class Scorer(Protocol):
    """Adds a log-score to each unit of a prefix."""

    start: Any
    most: float  # that one unit adds
    favoured: Collection[int]

    def step(self, state: Any, unit: int) -> tuple[Any, float]: ...

    def end(self, state: Any) -> float: ...


class Prefix:
    __slots__ = ("children", "factor", "parent", "states", "unit")

    def __init__(self, parent: "Prefix | None", unit: int, states: list[Any], factor: float) -> None:
        self.parent, self.unit, self.states, self.factor = parent, unit, states, factor
        self.children: dict[int, Prefix] = {}

    def units(self) -> tuple[int, ...]:
        found, prefix = [], self
        while prefix.parent:
            found.append(prefix.unit)
            prefix = prefix.parent
        return tuple(found[::-1])


class PrefixBeam:
    """Only each frame's `beam` best units count, and `beam` prefixes are kept.

    It multiplies probabilities, rescaled at each frame, since adding them as logarithms is what costs time. A new
    prefix that could not outdo the worst of the old ones is never made, which changes no result.
    """

    def __init__(self, beam: int, scorers: Sequence[Scorer] = ()) -> None:
        self.size, self.scorers, self.log_scale = beam, scorers, 0.0
        self.most = math.exp(min(sum(scorer.most for scorer in scorers), 100))
        self.favoured = sorted({unit for scorer in scorers for unit in scorer.favoured})
        root = Prefix(None, -1, [scorer.start for scorer in scorers], 1.0)
        # Best first: the total, its share that ends in a blank, its share that ends in the last unit, the prefix.
        self.kept: list[tuple[float, float, float, Prefix]] = [(1.0, 1.0, 0.0, root)]

    def advance(self, log_probs: np.ndarray) -> None:
        count = min(self.size, log_probs.shape[1])
        best = np.argpartition(log_probs, -count, axis=1)[:, -count:]
        for row, units in zip(log_probs, best, strict=True):
            if self.favoured:
                units = np.union1d(units, np.compress(row[self.favoured] > FAINTEST_LOG_PROB, self.favoured))
            chances = zip(units.tolist(), np.exp(row[units], dtype=np.float64).tolist(), strict=True)
            self._frame(dict(sorted(chances, key=itemgetter(1), reverse=True)))

    def hypotheses(self) -> list[tuple[tuple[int, ...], float]]:
        """The prefixes as whole sentences with their log-scores, best first."""
        found = []
        for total, _, _, prefix in self.kept:
            ending = sum(scorer.end(state) for scorer, state in zip(self.scorers, prefix.states, strict=True))
            found.append((prefix.units(), math.log(total) + self.log_scale + ending))
        return sorted(found, key=itemgetter(1), reverse=True)

    def _frame(self, chances: dict[int, float]) -> None:
        blank, old = chances.pop(0, 0.0), {entry[3]: entry for entry in self.kept}
        entries = []
        for total, _, in_unit, prefix in self.kept:
            if chance := chances.get(prefix.unit, 0.0):
                if prefix.parent in old:
                    before = old[prefix.parent]
                    in_unit += (before[1] if prefix.unit == before[3].unit else before[0]) * prefix.factor
                in_unit *= chance
            else:
                in_unit = 0.0
            entries.append((total * blank + in_unit, total * blank, in_unit, prefix))

        floor = min(map(itemgetter(0), entries)) if len(entries) == self.size else 0.0
        for total, in_blank, _, prefix in self.kept:
            for unit, chance in chances.items():
                if total * chance * self.most <= floor:
                    break
                child = prefix.children.get(unit) or self._child(prefix, unit)
                if (
                    child not in old
                    and (score := (in_blank if unit == prefix.unit else total) * chance * child.factor) > floor
                ):
                    entries.append((score, 0.0, score, child))
            if len(entries) >= 2 * self.size:
                entries = sorted(entries, key=itemgetter(0), reverse=True)[: self.size]
                floor = entries[-1][0]

        entries.sort(key=itemgetter(0), reverse=True)
        if (top := entries[0][0]) > SMALLEST:
            self.log_scale += math.log(top)
            self.kept = [
                (a / top, b / top, c / top, prefix) for a, b, c, prefix in entries[: self.size] if a > SMALLEST
            ]

    def _child(self, prefix: Prefix, unit: int) -> Prefix:
        states, score = [], 0.0
        for scorer, state in zip(self.scorers, prefix.states, strict=True):
            state, added = scorer.step(state, unit)
            states.append(state)
            score += added
        child = prefix.children[unit] = Prefix(prefix, unit, states, math.exp(min(score, 100)))
        return child
