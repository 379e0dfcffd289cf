"""What the two networks learn from: a conversation's solo stretches, and its chunks with their speech."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from leitai.data.corpus import Utterance
from leitai.dialogues.conversations import Conversation
from leitai.metrics.timeline import Pieces, by_speaker, joined, runs

SHORTEST_SOLO_SECONDS = 0.8
CHUNK_SECONDS = 8.0


def solo_utterances(conversation: Conversation, seconds: float, local_names: bool) -> Iterator[Utterance]:
    """Where one speaker talks, and nobody else does in any version of the reference."""
    whole, everyone = conversation.whole, by_speaker(s for version in conversation.references.values() for s in version)
    for speaker, own in by_speaker(conversation.segments).items():
        others = joined(spans for name, spans in everyone.items() if name != speaker)
        name = f"{whole.id}/{speaker}" if local_names else speaker
        for start, end in _without(own, others).clip(max=seconds).tolist():
            if end - start >= SHORTEST_SOLO_SECONDS:
                yield replace(whole, id=f"{whole.id}-{start:09.3f}", start=start, end=end, speaker=name, label=name)


def chunks(conversation: Conversation, seconds: float) -> Iterator[Utterance]:
    """`speech` and `unsure` list times from the chunk's start. Versions of the reference disagree on the latter."""
    whole = conversation.whole
    speech = np.reshape([segment[:2] for segment in conversation.segments], (-1, 2))
    marked = np.reshape([segment[:2] for version in conversation.references.values() for segment in version], (-1, 2))
    labels = {"speech": speech, "unsure": _without(marked, speech)}
    for start in np.linspace(0, max(seconds - CHUNK_SECONDS, 0), int(np.ceil(seconds / CHUNK_SECONDS))).round(2):
        end = min(start + CHUNK_SECONDS, seconds)
        columns = {
            name: " ".join(f"{time - start:.3f}" for time in spans[(spans[:, 0] < end) & (spans[:, 1] > start)].flat)
            for name, spans in labels.items()
        }
        yield replace(whole, id=f"{whole.id}-{start:09.3f}", start=start, end=end, speaker=whole.id, columns=columns)


def listed_spans(column: str) -> np.ndarray:
    """The inverse of a chunk's column."""
    return np.array(column.split(), float).reshape(-1, 2)


def _without(spans: np.ndarray, others: np.ndarray) -> np.ndarray:
    pieces = Pieces([spans, others])
    first, last = runs((pieces.depth(spans) > 0) & (pieces.depth(others) == 0)).T
    return np.column_stack([pieces.starts[first], (pieces.starts + pieces.lengths)[last - 1]])
