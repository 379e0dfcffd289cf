"""Searching with the decoders. Hypotheses go in as one tree, so the beginning that they share is computed once."""

from collections.abc import Sequence

import numpy as np

from leitai.recognition.network import Network

Prefix = tuple[int, ...]


class Tree:
    """Node 0 is the edge of the sentence. A node sees itself and its ancestors."""

    def __init__(self, sequences: Sequence[Prefix], edge: int) -> None:
        nodes: dict[tuple[int, int], int] = {}
        self.paths = []
        for sequence in sequences:
            path = [0]
            for unit in sequence:
                path.append(nodes.setdefault((path[-1], unit), len(nodes) + 1))
            self.paths.append(path)
        self.units = np.array([edge, *(unit for _, unit in nodes)], np.int64)
        self.visible = np.eye(len(self.units), dtype=bool)
        for (parent, _), node in nodes.items():
            self.visible[node] |= self.visible[parent]

    def next_units(self, network: Network, side: str, frames: np.ndarray, asked: Sequence[int]) -> np.ndarray:
        places = self.visible.sum(axis=1, dtype=np.int64) - 1
        return network.next_units(side, frames, self.units, places, self.visible, np.array(asked, np.int64))


def decoder_scores(
    network: Network, side: str, frames: np.ndarray, sequences: Sequence[Prefix], edge: int
) -> np.ndarray:
    """Each sequence's log-probability, with that of its end."""
    sequences = [sequence[::-1] for sequence in sequences] if side == "right" else sequences
    tree = Tree(sequences, edge)
    log_probs = tree.next_units(network, side, frames, range(len(tree.units)))
    pairs = zip(tree.paths, sequences, strict=True)
    return np.array([log_probs[path, [*sequence, edge]].sum(dtype=np.float64) for path, sequence in pairs])


def attention_beam_search(network: Network, frames: np.ndarray, edge: int, beam: int) -> Prefix:
    """Left to right, for at most a unit a frame, without a length penalty."""
    kept: list[tuple[float, Prefix, bool]] = [(0.0, (), False)]
    for _ in frames:
        if kept[0][2]:  # scores only fall, so nothing overtakes a best that has ended
            break
        growing = [(score, prefix) for score, prefix, ended in kept if not ended]
        tree = Tree([prefix for _, prefix in growing], edge)
        totals = tree.next_units(network, "left", frames, [path[-1] for path in tree.paths]).astype(np.float64)
        totals += np.array([score for score, _ in growing])[:, None]
        kept = [each for each in kept if each[2]]
        for place in np.argpartition(-totals, min(beam, totals.size - 1), axis=None)[:beam]:
            row, unit = divmod(int(place), totals.shape[1])
            kept.append((totals[row, unit], growing[row][1] + (() if unit == edge else (unit,)), unit == edge))
        kept = sorted(kept, reverse=True)[:beam]
    return kept[0][1]
