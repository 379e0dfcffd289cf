"""The five kinds of stuttering event."""

from collections.abc import Iterable
from typing import NamedTuple

KINDS = ("p", "b", "r", "wr", "i")  # in the order of the challenge's labels
NAMES = dict(zip(KINDS, ("prolongation", "block", "sound repetition", "word repetition", "interjection"), strict=True))


class Event(NamedTuple):
    kind: str
    start: float
    end: float


def labels_of(events: Iterable[Event]) -> list[int]:
    present = {event.kind for event in events}
    return [int(kind in present) for kind in KINDS]
