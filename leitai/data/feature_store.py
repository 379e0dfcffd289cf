"""A feature folder: for each job, one archive of raw arrays and an index of where they are."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from leitai.data.summary import DATA_FORMAT_VERSION
from leitai.errors import UserError
from leitai.files import read_json, read_jsonl
from leitai.runtime.frontend import FULL_SCALE

FEATURE_TYPE = np.dtype("<f2")
SAMPLE_TYPE = np.dtype("<i2")
MOST_UTTERANCES_MEASURED = 5000


@dataclass(frozen=True, slots=True)
class StoredItem:
    """Features start at `offset` bytes. Where waveforms are kept, for augmentation, the samples follow them."""

    utt: str
    archive: str
    offset: int
    frames: int
    bins: int
    samples: int
    checksum: int  # of the audio, so that a resumed run notices other data


class FeatureStore:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.about = read_json(folder / "features.json", DATA_FORMAT_VERSION)
        self.items = {
            row["utt"]: StoredItem(**row) for path in folder.glob("index.*.jsonl") for row in read_jsonl(path)
        }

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
        for last in {item.archive: item for item in self.items.values()}.values():
            (self.waveform if self.about["waveforms"] else self.features)(last.utt)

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
