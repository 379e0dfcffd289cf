"""One recording on its way to segments. What methods and settings have in common is computed once."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from leitai.clustering import spectral
from leitai.clustering.backend import Backend
from leitai.clustering.vbx import as_segments, label_windows
from leitai.diarization.embedders import Embedder, open_embedder
from leitai.diarization.listening import Heard
from leitai.diarization.resegmentation import resegment
from leitai.diarization.settings import FRAMES_PER_SECOND, Settings, SpeakerCount, frames_in
from leitai.diarization.speech import SpeechDetector, speech_regions
from leitai.diarization.windows import centred_windows, sliding_windows
from leitai.metrics.timeline import Segment
from leitai.runtime.frontend import Frontend

DETECTOR_FOLDER, EMBEDDING_FOLDER, BACKEND_FILE = "detector", "embedding", "backend.safetensors"
BLOCK_FRAMES = 60_000
# A scorer adds a duration to a start. Segments that touched could then overlap by a rounding error, and CDER would
# no longer merge them into their turns.
CLEARANCE_SECONDS = 0.001

Value = TypeVar("Value")
Layout = tuple[Callable[[np.ndarray, int, int], np.ndarray], int, int]  # how windows are made, their size and step


@dataclass(frozen=True)
class Networks:
    detector: SpeechDetector
    embedder: Embedder
    backend: Backend

    @classmethod
    def load(cls, folder: Path, threads: int = 1) -> "Networks":
        detector = SpeechDetector(folder / DETECTOR_FOLDER, threads)
        return cls(detector, open_embedder(folder / EMBEDDING_FOLDER, threads), Backend.load(folder / BACKEND_FILE))

    @property
    def frontends(self) -> list[Frontend]:
        return [self.detector.frontend, self.embedder.frontend]


class Recording:
    def __init__(self, networks: Networks, heard: Heard, tuned_seconds: float = np.inf, kept: int = 8) -> None:
        """`tuned_seconds` is the longest recording that the settings were tuned on. `kept` bounds the cache."""
        self.networks, self.features = networks, heard.features[networks.embedder.frontend]
        self.speech, self.edges = networks.detector.probabilities(heard.features[networks.detector.frontend]).T
        # VBx finds more speakers in more windows of the same voices, unless its regularisation grows with them.
        self.growth = max(heard.seconds / tuned_seconds, 1)
        self.kept = kept
        self.cache: dict[Hashable, Any] = {}

    def diarize(self, method: str, settings: Settings, count: SpeakerCount) -> list[Segment]:
        regions = speech_regions(self.speech, settings)
        if not len(regions):
            return []
        layouts: list[Layout] = [(sliding_windows, frames_in(settings.window), frames_in(settings.window_step))]
        if method == "short_phrase":
            step = max(frames_in(settings.step), self.networks.embedder.stride)
            sizes = [max(frames_in(settings.shortest_scale) << scale, step) for scale in range(settings.scales)]
            layouts += [(centred_windows, size, step) for size in sizes]
        (spans, vectors), *scales = self._embedded(regions, layouts)
        labels = self._clustered(vectors, (regions.tobytes(), layouts[0]), method, settings, count)
        if scales:
            steps = centred_windows(regions, step, step)
            inherited = labels[_nearest(spans, steps, regions)]
            refined = resegment([vectors for _, vectors in scales], steps, self.edges, inherited, settings)
            spans, labels = steps, refined if len(set(refined)) >= count.fewest else inherited
        segments = as_segments(spans / FRAMES_PER_SECOND, labels)
        kept = tidied(segments, settings)
        if count.fewest > max(len({speaker for _, _, speaker in kept}), 1):
            return tidied(segments, settings.model_copy(update={"shortest_turn": 0}))
        return kept

    def _embedded(self, regions: np.ndarray, layouts: list[Layout]) -> list[tuple[np.ndarray, np.ndarray]]:
        """Each layout's windows, with their embeddings or, for the second pass, their whitened vectors."""
        found: dict[Layout, Any] = {layout: self.cache.get((regions.tobytes(), layout)) for layout in layouts}
        if missing := {layout: layout[0](regions, *layout[1:]) for layout in layouts if not found[layout]}:
            found |= zip(missing, zip(missing.values(), self._vectors(regions, missing), strict=True), strict=True)
        return [self._keep((regions.tobytes(), layout), found[layout]) for layout in layouts]

    def _vectors(self, regions: np.ndarray, windows: dict[Layout, np.ndarray]) -> list[np.ndarray]:
        """All layouts share one run of the network, a block of time after another to bound the memory."""
        backend, size = self.networks.backend, self.networks.embedder.card["size"]
        whitening = [layout[0] is centred_windows for layout in windows]
        vectors = [
            np.empty((len(spans), len(backend.between) if whitened else size), np.float16)
            for spans, whitened in zip(windows.values(), whitening, strict=True)
        ]
        for first in range(0, regions[-1, 1], BLOCK_FRAMES):
            rows = [slice(*np.searchsorted(spans[:, 0], [first, first + BLOCK_FRAMES])) for spans in windows.values()]
            parts = [spans[own] for spans, own in zip(windows.values(), rows, strict=True)]
            embeddings = self.networks.embedder.embed(self.features, regions, np.concatenate(parts))
            for target, own, part, whitened in zip(vectors, rows, parts, whitening, strict=True):
                found, embeddings = np.split(embeddings, [len(part)])
                target[own] = backend.whitened(backend.unit_vectors(found)) if whitened else found
        return vectors

    def _clustered(
        self, embeddings: np.ndarray, source: Hashable, method: str, settings: Settings, count: SpeakerCount
    ) -> np.ndarray:
        backend, share, bias = self.networks.backend, settings.neighbour_share, settings.threshold_bias
        vb = replace(settings.vb, speaker_regularization=settings.speaker_regularization * self.growth)
        refining = None if method == "ahc" else vb
        key = (source, count, share if method == "spectral" else (refining, bias))
        if (labels := self.cache.get(key)) is None:
            if method == "spectral":
                labels = spectral.cluster(backend.unit_vectors(embeddings), share, *count)
            else:
                labels = label_windows(embeddings, backend, refining, bias, *count)
        return self._keep(key, labels)

    def _keep(self, key: Hashable, value: Value) -> Value:
        self.cache.pop(key, None)
        self.cache[key] = value
        if len(self.cache) > self.kept:
            del self.cache[next(iter(self.cache))]
        return value


def tidied(segments: list[Segment], settings: Settings) -> list[Segment]:
    """Drop fragments, bridge a speaker's short pauses, and name speakers in order of appearance."""
    kept: list[Segment] = []
    names: dict[str, str] = {}
    for start, end, label in segments:
        if end - start < settings.shortest_turn:
            continue
        speaker = names.setdefault(label, f"speaker{len(names) + 1}")
        if kept and kept[-1][2] == speaker and start - kept[-1][1] < settings.bridged_pause:
            start = kept.pop()[0]
        kept.append((start, end, speaker))
    return [(round(start, 3), round(end - CLEARANCE_SECONDS, 3), speaker) for start, end, speaker in kept]


def _nearest(windows: np.ndarray, steps: np.ndarray, regions: np.ndarray) -> np.ndarray:
    """For each step, the window of its region whose centre is nearest."""
    borders = (windows[:-1].sum(axis=1) + windows[1:].sum(axis=1)) / 4
    opening = np.isin(windows[1:, 0], regions[:, 0])
    borders[opening] = windows[1:, 0][opening]
    return np.searchsorted(borders, steps.mean(axis=1))
