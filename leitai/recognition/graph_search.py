"""Decoding on a graph: CTC's topology composed with the n-gram model, in kaldi-decoder or in k2."""

import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np

from leitai.recognition.k2_backend import import_k2
from leitai.recognition.language_model import LanguageModel
from leitai.recognition.ngram import END, START, UNKNOWN, Words
from leitai.recognition.settings import Weights

Arc = tuple[int, int, int, float]  # from, to, unit and log-score; unit 0 is no unit, and `to` -1 is the end
SEARCH_BEAM, LATTICE_BEAM, MOST_ACTIVE = 16.0, 10.0, 3000


def grammar_arcs(model: LanguageModel, weights: Weights, units: int) -> Iterator[Arc]:
    """The n-gram model as an acceptor of units, starting in state 0. A word of several units is a chain of arcs."""
    ngram, weight = model.ngram, weights.lm_weight
    states: dict[Words | tuple[tuple[int, ...], Words], int] = {ngram.state((START,)): 0}

    def number(state: Words | tuple[tuple[int, ...], Words]) -> int:
        return states.setdefault(state, len(states))

    for history, backoff in ngram.backoffs.items():
        yield number(history), number(ngram.state(history[1:])), 0, weight * backoff
    for gram, log_prob in ngram.log_probs.items():
        if gram[-1] == END:
            yield number(gram[:-1]), -1, 0, weight * log_prob
        elif spelling := model.spellings.get(gram[-1]):
            source, score = number(gram[:-1]), weight * log_prob + weights.length_bonus * len(spelling)
            for place, unit in enumerate(spelling):
                rest = spelling[place + 1 :]
                target = (rest, ngram.state(gram)) if rest else ngram.state(gram)
                chain_exists = rest and target in states
                yield source, number(target), unit, 0.0 if place else score
                if chain_exists:
                    break
                source = number(target)
    if (END,) not in ngram.log_probs:
        yield number(()), -1, 0, 0.0
    unknown = weight * ngram.score((), UNKNOWN)[0] + weights.length_bonus
    yield from ((number(()), number(()), unit, unknown) for unit in range(1, units) if (unit,) not in model.words)


class KaldiGraph:
    def __init__(self, model: LanguageModel, weights: Weights, units: int) -> None:
        import kaldifst

        arcs = sorted(grammar_arcs(model, weights, units))
        lines = (f"{a} {-score}" if b < 0 else f"{a} {b} {unit} {unit} {-score}" for a, b, unit, score in arcs)
        grammar = kaldifst.compile("\n".join(lines), keep_state_numbering=True)
        # An input label is a unit plus 1, since 0 is taken. State 0 is between units, and state u is inside unit u.
        steps = (f"0 {unit} {unit + 1} {unit}\n{unit} {unit} {unit + 1} 0\n{unit} 0 0 0" for unit in range(1, units))
        topology = kaldifst.compile("\n".join(["0 0 1 0", *steps, "0"]))
        kaldifst.arcsort(topology, sort_type="olabel")
        kaldifst.arcsort(grammar, sort_type="ilabel")
        self.graph = kaldifst.StdVectorFst(kaldifst.compose(topology, grammar))

    def __call__(self, log_probs: np.ndarray) -> list[int]:
        import kaldi_decoder
        import kaldifst

        options = kaldi_decoder.FasterDecoderOptions(beam=SEARCH_BEAM, max_active=MOST_ACTIVE)
        decoder = kaldi_decoder.FasterDecoder(self.graph, options)
        decoder.decode(kaldi_decoder.DecodableCtc(log_probs))
        _, path = decoder.get_best_path()
        return _units_on(kaldifst.get_linear_symbol_sequence(path)[1])


class K2Graph:
    """k2 searches only graphs without empty arcs, so it makes CTC's lattice first and composes that with the model."""

    def __init__(self, model: LanguageModel, weights: Weights, units: int) -> None:
        self.k2 = k2 = import_k2()
        arcs = sorted(grammar_arcs(model, weights, units))
        end = max(max(a, b) for a, b, _, _ in arcs) + 1
        lines = (f"{a} {end} -1 {score}" if b < 0 else f"{a} {b} {unit} {score}" for a, b, unit, score in arcs)
        self.grammar = k2.arc_sort(k2.Fsa.from_str("\n".join([*lines, str(end)]), acceptor=True))
        self.topology = k2.arc_sort(k2.ctc_topo(units - 1, modified=True))

    def __call__(self, log_probs: np.ndarray) -> list[int]:
        import torch

        k2 = self.k2
        dense = k2.DenseFsaVec(torch.from_numpy(log_probs)[None], torch.tensor([[0, 0, len(log_probs)]]).int())
        lattice: Any = k2.intersect_dense_pruned(self.topology, dense, SEARCH_BEAM, LATTICE_BEAM, 30, MOST_ACTIVE)
        lattice.heard = lattice.labels + 1  # arcs that hear no frame get a 0
        scored = k2.intersect(k2.arc_sort(k2.invert(lattice)), self.grammar, treat_epsilons_specially=True)
        best = k2.shortest_path(k2.top_sort(k2.connect(scored)), use_double_scores=True)
        return _units_on(best.heard[best.heard > 0].tolist())


def _units_on(path: list[int]) -> list[int]:
    """From each frame's unit plus 1. The compact topologies let a unit follow itself, which CTC reads as one."""
    return [label - 1 for label, _ in itertools.groupby(path) if label > 1]
