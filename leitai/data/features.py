"""Stage 2: compute and store one job's features."""

import json
import zlib
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

import numpy as np
from lhotse.cut.data import DataCut

from leitai.data.extractors import Extractor, default_backend, extractor
from leitai.data.feature_store import FEATURE_TYPE, SAMPLE_TYPE, StoredItem
from leitai.data.manifests import cuts_with_audio
from leitai.data.summary import DATA_FORMAT_VERSION
from leitai.errors import UserError
from leitai.files import write_json
from leitai.runtime.frontend import FULL_SCALE, Frontend


def store_features(
    cuts: list[DataCut] | Iterator[DataCut],
    frontend: Frontend,
    keep_waveforms: bool,
    folder: Path,
    job: int,
    pretrained: Extractor | None = None,
) -> int:
    """The features are filterbanks, or else those of a `pretrained` network. Returns the number of items."""
    folder.mkdir(parents=True, exist_ok=True)
    compute, name, count = pretrained or extractor(frontend), f"archive.{job}.bin", 0
    with (folder / name).open("wb") as archive, (folder / f"index.{job}.jsonl").open("w", encoding="utf-8") as index:
        for cut, audio in cuts_with_audio(cuts):
            try:
                _check_channel(cut, frontend)
                waveform = frontend.waveform(audio, cut.sampling_rate)
            except UserError as error:
                raise UserError(f"{cut.recording.sources[0].source}: {error}") from None
            features = compute(waveform).astype(FEATURE_TYPE)
            samples = np.clip(np.rint(waveform * FULL_SCALE), -FULL_SCALE, FULL_SCALE - 1).astype(SAMPLE_TYPE)
            frames, bins = features.shape
            item = StoredItem(cut.id, name, archive.tell(), frames, bins, len(samples), zlib.crc32(samples.tobytes()))
            archive.write(features.tobytes() + (samples.tobytes() if keep_waveforms else b""))
            index.write(json.dumps(item._asdict(), ensure_ascii=False) + "\n")
            count += 1
    about = {
        "frontend": asdict(frontend),
        "waveforms": keep_waveforms,
        "extractor": "pretrained" if pretrained else default_backend(),
    }
    if job == 1:
        write_json(folder / "features.json", about, DATA_FORMAT_VERSION)
    return count


def _check_channel(cut: DataCut, frontend: Frontend) -> None:
    """Otherwise a model would be trained on one side of a call and applied to the other."""
    if cut.num_channels < cut.recording.num_channels and frontend.channel not in ("mix", cut.channel):
        raise UserError(
            f"the corpus gives '{cut.id}' channel {cut.channel}, but frontend.channel is {frontend.channel}. "
            "Make them agree, or set only one."
        )
