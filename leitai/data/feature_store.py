"""A feature folder: for each job, one archive of raw arrays and an index of where they are."""

from array import array
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple

import numpy as np

from leitai.data.summary import DATA_FORMAT_VERSION
from leitai.errors import UserError
from leitai.files import read_json, stream_jsonl
from leitai.runtime.frontend import FULL_SCALE

FEATURE_TYPE = np.dtype("<f2")
SAMPLE_TYPE = np.dtype("<i2")
MOST_UTTERANCES_MEASURED = 5000


class StoredItem(NamedTuple):
    """Features start at `offset` bytes. Where waveforms are kept, for augmentation, the samples follow them."""

    utt: str
    archive: str
    offset: int
    frames: int
    bins: int
    samples: int
    checksum: int  # of the audio, so that a resumed run notices other data


class Index:
    """The items by id, as one array. It holds each id's hash and not its text, and so takes 32 bytes an item."""

    ROW = np.dtype(
        [("archive", "u2"), ("offset", "i8"), ("frames", "u4"), ("bins", "u2"), ("samples", "u4"), ("checksum", "u4")]
    )

    def __init__(self, folder: Path) -> None:
        numbers: dict[str, int] = {}
        keys, numeric = array("q"), itemgetter(*StoredItem._fields[2:])

        def rows() -> Iterator[tuple[int, ...]]:
            for row in chain.from_iterable(map(stream_jsonl, folder.glob("index.*.jsonl"))):
                keys.append(hash(row["utt"]))
                yield numbers.setdefault(row["archive"], len(numbers)), *numeric(row)

        table = np.fromiter(rows(), self.ROW)
        order = np.argsort(keys)
        self.keys, self.table, self.archives = array("q", np.take(keys, order).tobytes()), table[order], list(numbers)
        if not np.diff(self.keys).all():
            raise UserError(f"{folder} lists an utterance twice. Run again from --stage 2.")

    def __len__(self) -> int:
        return len(self.keys)

    def __contains__(self, utt: str) -> bool:
        return self._place(utt) is not None

    def __getitem__(self, utt: str) -> StoredItem:
        if (place := self._place(utt)) is None:
            raise KeyError(utt)
        return self._item(utt, place)

    def last_items(self) -> list[StoredItem]:
        """Of each archive, without their ids."""
        places = (np.where(self.table["archive"] == n, self.table["offset"], -1) for n in range(len(self.archives)))
        return [self._item("", int(offsets.argmax())) for offsets in places]

    def _place(self, utt: str) -> int | None:
        place = bisect_left(self.keys, hash(utt))
        return place if place < len(self.keys) and self.keys[place] == hash(utt) else None

    def _item(self, utt: str, place: int) -> StoredItem:
        archive, *numbers = self.table.item(place)
        return StoredItem(utt, self.archives[archive], *numbers)


class FeatureStore:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.about = read_json(folder / "features.json", DATA_FORMAT_VERSION)
        self.items = Index(folder)

    def features(self, utt: str) -> np.ndarray:
        """(frames, bins)."""
        item = self.items[utt]
        return self._read(item, 0, item.frames * item.bins, FEATURE_TYPE).reshape(item.frames, item.bins)

    def waveform(self, utt: str) -> np.ndarray:
        """(time,) within ±1."""
        item = self.items[utt]
        skipped = item.frames * item.bins * FEATURE_TYPE.itemsize
        return self._read(item, skipped, item.samples, SAMPLE_TYPE) / np.float32(FULL_SCALE)

    def check(self, expected_items: int) -> None:
        if len(self.items) != expected_items:
            raise UserError(f"{self.folder} holds {len(self.items)} of {expected_items} utterances")
        for last in self.items.last_items():
            size = (
                last.frames * last.bins * FEATURE_TYPE.itemsize
                + last.samples * self.about["waveforms"] * SAMPLE_TYPE.itemsize
            )
            self._read(last, 0, size, np.dtype("u1"))

    def _read(self, item: StoredItem, skipped: int, count: int, dtype: np.dtype) -> np.ndarray:
        with (self.folder / item.archive).open("rb", buffering=0) as archive:
            archive.seek(item.offset + skipped)
            stored = archive.read(count * dtype.itemsize)
        if len(stored) < count * dtype.itemsize:
            raise UserError(f"{self.folder / item.archive} is truncated. Run again from --stage 2.")
        return np.frombuffer(stored, dtype).astype(np.float32)


def bin_statistics(utts: Sequence[str], features_of: Callable[[str], np.ndarray]) -> dict[str, list[float]]:
    sums, count = np.zeros(1), 0
    for features in map(features_of, utts[:: len(utts) // MOST_UTTERANCES_MEASURED + 1]):
        sums = sums + np.stack([features, features**2]).sum(axis=1, dtype=np.float64)
        count += len(features)
    mean, square = sums / count
    # A bin that hardly varies, as above the band of telephone speech, must not be blown up.
    return {"mean": mean.round(4).tolist(), "deviation": np.sqrt(np.maximum(square - mean**2, 1)).round(4).tolist()}
