"""Estimating an n-gram model by interpolated, modified Kneser-Ney smoothing (Chen and Goodman, 1998)."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from leitai.recognition.ngram import END, LN10, START, UNKNOWN, NGram, Words

FALLBACK_DISCOUNTS = (0.5, 1.0, 1.5)


def estimate(sentences: Iterable[Sequence[str]], order: int) -> NGram:
    counts = _adjusted_counts(sentences, order)
    counts[0][UNKNOWN,] += 0
    probabilities: dict[Words, float] = {(): 1 / len(counts[0])}
    backoffs: dict[Words, float] = {}
    for grams in counts:
        discounts = (0.0, *_discounts(grams))
        totals: dict[Words, float] = defaultdict(float)
        spared: dict[Words, float] = defaultdict(float)
        for gram, count in grams.items():
            totals[gram[:-1]] += count
            spared[gram[:-1]] += discounts[min(count, 3)]
        for gram, count in grams.items():
            own = count - discounts[min(count, 3)]
            probabilities[gram] = (own + spared[gram[:-1]] * probabilities[gram[1:]]) / totals[gram[:-1]]
        backoffs |= {history: math.log(spared[history] / total) for history, total in totals.items() if history}
    log_probs = {gram: math.log(probability) for gram, probability in probabilities.items() if gram}
    return NGram({(START,): -99 * LN10, **log_probs}, backoffs)


def _adjusted_counts(sentences: Iterable[Sequence[str]], order: int) -> list[Counter[Words]]:
    """Below the highest order, an n-gram counts the different words before it, unless it opens a sentence."""
    counts: list[Counter[Words]] = [Counter() for _ in range(order)]
    for sentence in sentences:
        padded = (START, *sentence, END)
        for end in range(2, len(padded) + 1):
            counts[min(end, order) - 1][padded[max(end - order, 0) : end]] += 1
    for size in range(order - 1, 0, -1):
        counts[size - 1].update(gram[1:] for gram in counts[size])
    return counts


def _discounts(grams: Counter[Words]) -> tuple[float, ...]:
    """For counts of 1, 2, and 3 or more: their equation 26, where there is text enough for it."""
    n = Counter(grams.values())
    if not all(n[count] for count in (1, 2, 3, 4)):
        return FALLBACK_DISCOUNTS
    found = tuple(k - (k + 1) * n[1] / (n[1] + 2 * n[2]) * n[k + 1] / n[k] for k in (1, 2, 3))
    return found if min(found) > 0 else FALLBACK_DISCOUNTS
