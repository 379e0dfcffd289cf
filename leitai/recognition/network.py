"""A recogniser's graphs behind one face, whether onnxruntime runs them or torch."""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from threading import Lock
from typing import NamedTuple

import numpy as np

from leitai.runtime.session import open_session

SUBSAMPLING = 4
# An output frame hears this many input frames.
FIELD = 7
TRANSDUCER_CONTEXT = 2

Graph = Callable[..., list[np.ndarray]]


class Encoded(NamedTuple):
    log_probs: np.ndarray  # (time, units)
    frames: np.ndarray  # (time, size)


class Network:
    """`graphs` opens one by name: `model`, `streaming`, `decoder_left`, `decoder_right` or `transducer`."""

    def __init__(self, graphs: Callable[[str], Graph], empty_cache: Callable[[], list[np.ndarray]]) -> None:
        self.empty_cache, self._open, self._opening = empty_cache, cache(graphs), Lock()

    def encode(self, features: np.ndarray) -> Encoded:
        """(frames, bins), at least FIELD of them."""
        log_probs, _, frames = self._graph("model")(features[None], np.array([len(features)], np.int64))
        return Encoded(log_probs[0], frames[0])

    def encode_chunk(
        self, features: np.ndarray, offset: int, past: list[np.ndarray]
    ) -> tuple[Encoded, list[np.ndarray]]:
        log_probs, frames, *caches = self._graph("streaming")(features[None], np.array(offset, np.int64), *past)
        return Encoded(log_probs[0], frames[0]), caches

    def next_units(self, side: str, frames: np.ndarray, *tree: np.ndarray) -> np.ndarray:
        """Log-probabilities, (asked, units), for a tree as `attention_search.Tree` lays it out."""
        return self._graph(f"decoder_{side}")(frames[None], *tree)[0]

    def joined(self, frame: np.ndarray, contexts: np.ndarray) -> np.ndarray:
        """The transducer's log-probabilities, (texts, units), at one frame after each text's last units."""
        return self._graph("transducer")(frame[None], contexts)[0]

    def _graph(self, name: str) -> Graph:
        with self._opening:
            return self._open(name)


def graph_file(folder: Path, name: str, precision: str) -> Path:
    return folder / (f"{name}.int8.onnx" if precision == "int8" else f"{name}.onnx")


def cache_file(folder: Path) -> Path:
    return folder / "streaming_start.npz"


def onnx_network(folder: Path, precision: str, threads: int) -> Network:
    def graph(name: str) -> Graph:
        session = open_session(graph_file(folder, name, precision), threads)
        names = [each.name for each in session.get_inputs()]
        return lambda *inputs: session.run(None, dict(zip(names, inputs, strict=True)))

    def empty_cache() -> list[np.ndarray]:
        with np.load(cache_file(folder)) as arrays:
            return list(arrays.values())

    return Network(graph, cache(empty_cache))
