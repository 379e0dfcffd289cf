"""Where there is speech."""

from pathlib import Path

import numpy as np

from leitai.diarization.settings import Settings, frames_in
from leitai.metrics.timeline import runs
from leitai.runtime.card import read_card
from leitai.runtime.frontend import Frontend, normalized
from leitai.runtime.session import ONNX_FILE, open_session

# A chunk's ends lack context, so neighbours overlap by twice this.
MARGIN_FRAMES = 75
SHORTEST_SPEECH_FRAMES = 10


class SpeechDetector:
    def __init__(self, folder: Path, threads: int = 1) -> None:
        self.card = read_card(folder)
        self.frontend = Frontend(**self.card["frontend"])
        self.session = open_session(folder / ONNX_FILE, threads)

    def probabilities(self, features: np.ndarray) -> np.ndarray:
        """(frames, bins) -> (frames, 2): of speech, and of a segment's start or end. Chunks are as in training."""
        logits, size = np.zeros((len(features), 2), np.float32), frames_in(self.card["chunk_seconds"])
        for wanted in range(0, len(features), size - 2 * MARGIN_FRAMES):
            first = max(min(wanted - MARGIN_FRAMES, len(features) - size), 0)
            chunk = normalized(features[first : first + size].astype(np.float32), self.card["normalize"])
            logits[wanted : first + size] = self.session.run(None, {"features": chunk[None]})[0][0, wanted - first :]
        found: np.ndarray = (1 + np.tanh(logits / 2)) / 2
        found[~features.any(axis=1), 0] = 0  # digital silence
        return found


def speech_regions(speech: np.ndarray, settings: Settings) -> np.ndarray:
    """From each frame's probability to spans of frames, (regions, 2). Padding stops halfway to a neighbour."""
    regions = runs(speech > settings.speech_threshold)
    apart = regions[1:, 0] - regions[:-1, 1] >= frames_in(settings.shortest_pause)
    starts, ends = np.append(regions[:1, 0], regions[1:, 0][apart]), np.append(regions[:-1, 1][apart], regions[-1:, 1])
    long_enough = ends - starts >= SHORTEST_SPEECH_FRAMES
    starts, ends, padding = starts[long_enough], ends[long_enough], frames_in(settings.padding)
    middles = (ends[:-1] + starts[1:]) // 2
    return np.column_stack(
        [
            np.maximum(starts - padding, np.append(0, middles)),
            np.minimum(ends + padding, np.append(middles, len(speech))),
        ]
    )
