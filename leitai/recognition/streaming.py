"""Encoding audio as it arrives, chunk by chunk, with caches."""

from collections.abc import Iterator

import numpy as np

from leitai.recognition.network import FIELD, SUBSAMPLING, Encoded, Network
from leitai.runtime.frontend import Frontend


class StreamingEncoder:
    def __init__(self, network: Network, frontend: Frontend, chunk: int, left_chunks: int | None = None) -> None:
        self.network, self.frontend, self.chunk, self.left_chunks = network, frontend, chunk, left_chunks
        self.samples, self.features = np.zeros(0, np.float32), np.zeros((0, frontend.num_bins), np.float32)
        self.forget()

    def forget(self) -> None:
        """What comes next begins an utterance."""
        self.offset, self.caches = 0, self.network.empty_cache()

    def accept(self, samples: np.ndarray, last: bool = False) -> Iterator[Encoded]:
        """The chunks that these samples complete. With `last`, the short one at the end too."""
        self.samples = np.concatenate([self.samples, samples], dtype=np.float32)
        if len(self.samples) >= self.frontend.frame_length:
            features = self.frontend.fbank(self.samples)
            self.samples = self.samples[len(features) * self.frontend.frame_shift :]
            self.features = np.concatenate([self.features, features])
        window = SUBSAMPLING * (self.chunk - 1) + FIELD
        while len(self.features) >= (FIELD if last else window):
            encoded, self.caches = self.network.encode_chunk(self.features[:window], self.offset, self.caches)
            self.offset += len(encoded.frames)
            self.features = self.features[SUBSAMPLING * self.chunk :]
            if self.left_chunks is not None:
                first = max(self.caches[0].shape[3] - self.left_chunks * self.chunk, 0)
                self.caches[:3] = [np.ascontiguousarray(cache[:, :, :, first:]) for cache in self.caches[:3]]
            yield encoded


def concatenated(chunks: list[Encoded]) -> Encoded | None:
    return Encoded(*map(np.concatenate, zip(*chunks, strict=True))) if chunks else None
