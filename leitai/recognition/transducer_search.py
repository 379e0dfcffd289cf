"""A transducer's beam search, with at most one unit a frame (Kang et al., 2022)."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from leitai.recognition.network import TRANSDUCER_CONTEXT, Network
from leitai.recognition.prefix_beam import FAINTEST_LOG_PROB, Scorer


class Hypothesis(NamedTuple):
    score: float
    states: tuple[Any, ...]  # the scorers'


Beam = dict[tuple[int, ...], Hypothesis]


def transducer_search(
    network: Network, frames: np.ndarray, size: int, scorers: Sequence[Scorer] = ()
) -> list[tuple[tuple[int, ...], float]]:
    """The texts with their log-scores, best first."""
    beam: Beam = {(): Hypothesis(0.0, tuple(scorer.start for scorer in scorers))}
    for frame in frames:
        contexts = np.array([((0,) * TRANSDUCER_CONTEXT + units)[-TRANSDUCER_CONTEXT:] for units in beam], np.int64)
        beam = _advanced(beam, network.joined(frame, contexts), size, scorers)
    ended = [
        (units, own.score + sum(scorer.end(state) for scorer, state in zip(scorers, own.states, strict=True)))
        for units, own in beam.items()
    ]
    return sorted(ended, key=lambda pair: -pair[1])


def _advanced(beam: Beam, log_probs: np.ndarray, size: int, scorers: Sequence[Scorer]) -> Beam:
    """Each text is followed by a blank, and by the likeliest of all next units. Paths to one text are added."""
    texts = list(beam)
    found = {
        text: beam[text]._replace(score=beam[text].score + float(row[0]))
        for text, row in zip(texts, log_probs, strict=True)
    }
    totals = (log_probs[:, 1:] + np.array([own.score for own in beam.values()])[:, None]).ravel()
    count = min(2 * size, len(totals))
    rows, columns = np.divmod(np.argpartition(totals, -count)[-count:], log_probs.shape[1] - 1)
    tried = set(zip(rows.tolist(), (columns + 1).tolist(), strict=True))
    for unit in {unit for scorer in scorers for unit in scorer.favoured}:
        tried.update((row, unit) for row in np.flatnonzero(log_probs[:, unit] > FAINTEST_LOG_PROB).tolist())
    for row, unit in sorted(tried):
        before, text = beam[texts[row]], (*texts[row], unit)
        steps = [scorer.step(state, unit) for scorer, state in zip(scorers, before.states, strict=True)]
        score = before.score + float(log_probs[row, unit]) + sum(added for _, added in steps)
        if text in found:
            score = float(np.logaddexp(score, found[text].score))
        found[text] = Hypothesis(score, tuple(state for state, _ in steps))
    return dict(sorted(found.items(), key=lambda pair: -pair[1].score)[:size])
