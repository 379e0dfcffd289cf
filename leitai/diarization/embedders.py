"""Speaker embeddings of windows: by our network, whose convolutions overlapping windows share, or by a user's."""

from pathlib import Path
from typing import Any

import numpy as np

from leitai.runtime.card import read_card
from leitai.runtime.frontend import Frontend, normalized, sliding_normalized
from leitai.runtime.session import ONNX_FILE, open_session

FRAMES_FILE, POOLING_FILE = "frames.onnx", "pooling.onnx"
OWN_MODEL_KEY = "leitai"
NORMALIZATION_FRAMES = 300
# A long region is taken in pieces, each with enough around it for the normalisation and the convolutions.
PIECE_FRAMES, CONTEXT_FRAMES = 2400, 240
POOLED_VALUES = 1 << 18  # at a time, so that they stay in the cache
# Other makers' networks have no frames left to pool below this.
SHORTEST_FOREIGN_FRAMES = 24
FOREIGN_BATCH = 16


class Embedder:
    def __init__(self, card: dict[str, Any]) -> None:
        self.card = card
        self.frontend = Frontend(**card["frontend"])
        self.stride: int = card["stride"]  # windows that start closer than this are no finer

    def embed(self, features: np.ndarray, regions: np.ndarray, windows: np.ndarray) -> np.ndarray:
        """(frames, bins), and spans in any order, each inside one of the regions -> (windows, size) in float16."""
        embeddings = np.empty((len(windows), self.card["size"]), np.float16)
        if not len(windows):
            return embeddings
        region_starts, region_ends = regions[np.searchsorted(regions[:, 0], windows[:, 0], side="right") - 1].T
        piece_starts = windows[:, 0] - (windows[:, 0] - region_starts) % PIECE_FRAMES
        order = np.argsort(piece_starts, kind="stable")
        for members in np.split(order, np.flatnonzero(np.diff(piece_starts[order])) + 1):
            first = max(piece_starts[members[0]] - CONTEXT_FRAMES, region_starts[members[0]])
            last = min(windows[members, 1].max() + CONTEXT_FRAMES, region_ends[members[0]])
            embeddings[members] = self._embed_piece(features[first:last].astype(np.float32), windows[members] - first)
        return embeddings

    def _embed_piece(self, features: np.ndarray, windows: np.ndarray) -> np.ndarray:
        raise NotImplementedError


class SharedEmbedder(Embedder):
    def __init__(self, folder: Path, threads: int) -> None:
        super().__init__(read_card(folder))
        self.frames, self.pooling = (open_session(folder / name, threads) for name in (FRAMES_FILE, POOLING_FILE))

    def _embed_piece(self, features: np.ndarray, windows: np.ndarray) -> np.ndarray:
        inputs = sliding_normalized(features, self.card["normalize"], NORMALIZATION_FRAMES)
        frames = self.frames.run(None, {"features": inputs[None]})[0][0]
        # The network's frame n is centred on input frame n × stride.
        firsts, lasts = (-(-windows // self.stride)).T
        firsts = np.minimum(firsts, len(frames) - 1)
        lengths = np.maximum(lasts - firsts, 1)
        embeddings, order = np.empty((len(windows), self.card["size"]), np.float32), np.argsort(-lengths)
        while len(order):
            longest = lengths[order[0]]
            batch, order = np.split(order, [max(POOLED_VALUES // (longest * frames.shape[1]), 1)])
            gathered = frames[np.minimum(firsts[batch, None] + np.arange(longest), len(frames) - 1)]
            embeddings[batch] = self.pooling.run(None, {"frames": gathered, "lengths": lengths[batch]})[0]
        return embeddings


class WindowEmbedder(Embedder):
    """A graph from one window's filterbanks to its embedding, as WeSpeaker and 3D-Speaker export."""

    def __init__(self, folder: Path, threads: int, card: dict[str, Any] | None = None) -> None:
        super().__init__(card or read_card(folder))
        self.session = open_session(folder / ONNX_FILE, threads)
        self.input = self.session.get_inputs()[0]

    def _embed_piece(self, features: np.ndarray, windows: np.ndarray) -> np.ndarray:
        embeddings = np.empty((len(windows), self.card["size"]), np.float32)
        lengths, size = windows[:, 1] - windows[:, 0], 1 if self.input.shape[0] == 1 else FOREIGN_BATCH
        for length in np.unique(lengths):
            equals = np.flatnonzero(lengths == length)
            for batch in np.split(equals, range(size, len(equals), size)):
                inputs = features[windows[batch, :1] + np.arange(max(length, SHORTEST_FOREIGN_FRAMES)) % length]
                if self.card["normalize"]:
                    inputs = np.stack([normalized(window, self.card["normalize"]) for window in inputs])
                embeddings[batch] = self.session.run(None, {self.input.name: inputs})[-1].reshape(len(batch), -1)
        return embeddings


def open_embedder(folder: Path, threads: int = 1) -> Embedder:
    return WindowEmbedder(folder, threads) if read_card(folder).get("imported") else SharedEmbedder(folder, threads)
