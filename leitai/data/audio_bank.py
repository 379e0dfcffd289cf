"""Audio that can be read from any point. A WAV or FLAC file stays where it is, and the rest is decoded once."""

import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import soundfile

from leitai.data.disk_list import DiskList, streamed_digest
from leitai.data.manifests import cuts_with_audio, job_cuts, source_of
from leitai.data.summary import DATA_FORMAT_VERSION, read_summary
from leitai.errors import UserError
from leitai.files import read_json, stream_jsonl, write_json, write_jsonl
from leitai.runtime.frontend import fitted, resample

if TYPE_CHECKING:
    from lhotse.cut.data import DataCut

BANK_FILE = "bank.json"
TRAINED_WITH = ("train", "dev")
# A recording's band ends where its long-term spectrum last comes this close to its peak.
BAND_RANGE_DB, BAND_FRAME = 65, 512
# Just under a resampler's or a codec's edge, the spectrum is already falling.
BAND_MARGIN = 0.95


class BankItem(NamedTuple):
    utt: str
    split: str
    file: str  # absolute, or in the bank's folder
    first: int
    samples: int
    rate: int
    bandwidth: float
    checksum: int
    columns: dict[str, str]

    @property
    def seconds(self) -> float:
        return self.samples / self.rate


class AudioBank:
    def __init__(self, folder: Path) -> None:
        read_json(folder / BANK_FILE, DATA_FORMAT_VERSION)
        self.folder = folder
        items = DiskList(_read_index(folder))
        self.items = items.at(np.argsort(np.array([item.utt for item in items], object)))

    def read(self, item: BankItem, start: float, length: int, rate: float) -> np.ndarray:
        """`length` mono samples at `rate`, from `start` seconds on, with zeros past the item's end."""
        skipped = min(round(start * item.rate), item.samples)
        count = min(int(length * item.rate / rate) + 2, item.samples - skipped)
        try:
            audio = soundfile.read(self.folder / item.file, count, item.first + skipped, dtype="float32")[0]
        except soundfile.SoundFileError as error:
            raise UserError(f"{item.file} cannot be read any more ({error}). Run again from --stage 1.") from None
        return fitted(resample(audio.mean(axis=1) if audio.ndim > 1 else audio, item.rate, rate), length)


def digest_of(items: Sequence[BankItem]) -> str:
    return streamed_digest(((item.utt, item.checksum) for item in items), repr)


def store_job(manifests: Path, folder: Path, job: int, jobs: int, splits: Sequence[str] = TRAINED_WITH) -> None:
    (folder / str(job)).mkdir(parents=True, exist_ok=True)
    items: list[BankItem] = []
    for split in splits:
        for cut, audio in cuts_with_audio(job_cuts(manifests, [split], job, jobs)):
            samples, rate = audio.mean(axis=0), cut.sampling_rate
            file, first = source_of(cut).location, round(cut.start * rate)
            if not _seekable(cut):
                file, first = f"{job}/{len(items)}.wav", 0
                soundfile.write(folder / file, samples, rate, "PCM_24" if np.abs(samples).max() <= 1 else "FLOAT")
            columns = {name: cell for name, cell in cut.supervisions[0].custom.items() if cell}
            facts = (len(samples), rate, bandwidth(samples, rate), zlib.crc32(samples.tobytes()))
            items.append(BankItem(cut.id, split, file, first, *facts, columns))
    write_jsonl(folder / f"index.{job}.jsonl", map(BankItem._asdict, items))


def finish_bank(manifests: Path, folder: Path, splits: Sequence[str] = TRAINED_WITH) -> None:
    sets, found = read_summary(manifests)["sets"], sum(1 for _ in _read_index(folder))
    if found != (expected := sum(sets[split]["utterances"] for split in splits if split in sets)):
        raise UserError(f"{folder} holds {found} of {expected} utterances")
    write_json(folder / BANK_FILE, {"items": found}, DATA_FORMAT_VERSION)


def bandwidth(samples: np.ndarray, rate: int) -> float:
    frames = np.pad(samples, (0, -len(samples) % BAND_FRAME)).reshape(-1, BAND_FRAME)
    power = np.square(np.abs(np.fft.rfft(frames[:: len(frames) // 100 + 1] * np.hanning(BAND_FRAME)))).mean(axis=0)
    last = np.flatnonzero(power >= power.max() * 10 ** (-BAND_RANGE_DB / 10))[-1]
    return BAND_MARGIN * float(last) * rate / BAND_FRAME


def _read_index(folder: Path) -> Iterator[BankItem]:
    return (BankItem(**row) for path in folder.glob("index.*.jsonl") for row in stream_jsonl(path))


def _seekable(cut: "DataCut") -> bool:
    source, recording = source_of(cut), cut.recording
    if source.is_command or source.headerless or np.size(cut.channel) != recording.num_channels:
        return False
    try:
        info = soundfile.info(source.location)
    except (soundfile.SoundFileError, UnicodeError):
        return False
    plain = info.subtype.startswith(("PCM", "FLOAT"))
    return bool(plain and info.frames == recording.num_samples)
