"""An n-gram model over units or over whole words, as a scorer of units."""

from collections import defaultdict
from collections.abc import Collection
from functools import lru_cache
from operator import itemgetter

from leitai.recognition.ngram import END, START, NGram, Words
from leitai.recognition.units import Units, is_special

Spelling = tuple[int, ...]
# The ways to read a prefix as words: the history, the units of a word not yet ended, and the distance to the best way.
Readings = tuple[tuple[Words, Spelling, float], ...]
MOST_READINGS = 6
STEPS_REMEMBERED = 1 << 18


class LanguageModel:
    """Chinese has no spaces, so a prefix scores as its best division into the model's words."""

    def __init__(self, ngram: NGram, units: Units) -> None:
        self.ngram = ngram
        self.spellings: dict[str, Spelling] = {}
        for word in ngram.vocabulary():
            spelling = (units.ids[word],) if word in units.ids else tuple(units.encode(word))
            if spelling and units.unknown not in spelling and not is_special(word):
                self.spellings[word] = spelling
        self.words: dict[Spelling, list[str]] = defaultdict(list)
        self.hopes: dict[Spelling, float] = {}  # of a word begun: the likeliest that it can become
        for word, spelling in self.spellings.items():
            self.words[spelling].append(word)
            for begun in (spelling[:size] for size in range(1, len(spelling))):
                self.hopes[begun] = max(ngram.log_probs[word,], self.hopes.get(begun, -1e9))
        self.start: Readings = ((ngram.state((START,)), (), 0.0),)
        self.step = lru_cache(STEPS_REMEMBERED)(self._step)

    def end(self, readings: Readings) -> float:
        return max(behind + self.ngram.score(history, END)[0] for history, begun, behind in readings if not begun)

    def _step(self, readings: Readings, unit: int) -> tuple[Readings, float]:
        reached: dict[tuple[Words, Spelling], float] = {}
        for history, begun, behind in readings:
            spelling, before = (*begun, unit), behind - self.hopes.get(begun, 0.0)
            for word in self.words.get(spelling) or ([] if begun else [""]):
                log_prob, after = self.ngram.score(history, word)
                reached[after, ()] = max(before + log_prob, reached.get((after, ()), -1e9))
            if spelling in self.hopes:
                reached[history, spelling] = before + self.hopes[spelling]
        ranked = sorted(reached.items(), key=itemgetter(1), reverse=True)
        ended = next(index for index, ((_, begun), _) in enumerate(ranked) if not begun)
        kept = [each for index, each in enumerate(ranked) if index < MOST_READINGS or index == ended]
        return tuple((history, begun, score - kept[0][1]) for (history, begun), score in kept), kept[0][1]


class WeightedLanguageModel:
    """Shallow fusion. The bonus for each unit offsets the model's liking for short text."""

    favoured: Collection[int] = ()

    def __init__(self, model: LanguageModel, weight: float, bonus: float) -> None:
        self.model, self.weight, self.most, self.start = model, weight, bonus, model.start

    def step(self, state: Readings, unit: int) -> tuple[Readings, float]:
        state, log_prob = self.model.step(state, unit)
        return state, self.weight * log_prob + self.most

    def end(self, state: Readings) -> float:
        return self.weight * self.model.end(state)
