"""Batches, losses and the export of the speech detector."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from numpy.random import Generator
from torch import Tensor

from leitai.augment.pipeline import FeaturePipeline, Heard
from leitai.augment.speechless import speechless_sound
from leitai.data.disk_list import DiskList, streamed_digest
from leitai.data.feature_store import FeatureStore
from leitai.data.listings import listings
from leitai.dialogues.pieces import CHUNK_SECONDS, listed_spans
from leitai.models.frame_classifier import FrameClassifier
from leitai.runtime.card import write_card
from leitai.runtime.session import ONNX_FILE, open_session
from leitai.tasks.speech_activity.config import DetectorConfig as Config
from leitai.training.export import checked_difference, export_graph
from leitai.training.padding import stacked, tight_batch
from leitai.training.task import Batch, Objective
from leitai.training.transfer import stored_weights

__all__ = ["Config", "build", "finalize"]

OUTPUTS = ("speech", "edge")
EDGE_SECONDS = 0.04  # either side of a segment's start or end
ITEMS_COMPARED = 4


class Chunk(NamedTuple):
    utt: str
    speech: str
    unsure: str


class SpeechActivityTask:
    def __init__(self, config: Config, manifests: Path, features: Path) -> None:
        self.config = config
        self.store = FeatureStore(features)
        self.pipeline = FeaturePipeline(self.store, config.frontend, config.augment, config.model.normalize)
        self.chunks = {
            split: DiskList(Chunk(utt, own["speech"], own["unsure"]) for utt, _, own in listings(manifests, split))
            for split in ("train", "dev")
        }
        self.model = FrameClassifier(config.model, config.frontend.num_bins, len(OUTPUTS))

    def seconds(self, split: str) -> Iterable[float]:
        return (self.pipeline.seconds(chunk.utt, training=False) for chunk in self.chunks[split])

    def data_digest(self) -> str:
        return streamed_digest(((*c, self.store.items[c.utt].checksum) for c in s) for s in self.chunks.values())

    def objectives(self) -> dict[str, Objective]:
        return {"detector": Objective(list(self.model.parameters()), self.config.train.optimizer)}

    def make_batch(self, split: str, items: Sequence[int], rngs: Sequence[Generator] | None) -> Batch:
        rows = [self._item(self.chunks[split][item], rngs[i] if rngs else None) for i, item in enumerate(items)]
        features, *labels = zip(*rows, strict=True)
        targets, known = (stacked(list(map(torch.from_numpy, column)), step=1) for column in labels)
        return {**tight_batch(features), "targets": targets, "known": known}

    def loss(self, batch: Batch, objective: str, progress: float) -> Tensor:
        return self._losses(self._logits(batch), batch).sum() / batch["known"].sum().clamp(min=1)

    def validate(self, batches: Iterable[Batch]) -> dict[str, float]:
        sums = np.zeros(3)
        for batch in batches:
            logits, known = self._logits(batch), batch["known"]
            wrong = ((logits[..., 0] > 0) != batch["targets"][..., 0]) & known
            sums += [self._losses(logits, batch).sum().item(), wrong.sum().item(), known.sum().item()]
        return {"loss": float(sums[0] / max(sums[2], 1)), "frame_error": float(100 * sums[1] / max(sums[2], 1))}

    def starting_weights(self, source: Path) -> dict[str, Tensor]:
        return stored_weights(source)

    def _logits(self, batch: Batch) -> Tensor:
        return self.model(batch["features"], batch.get("lengths")).float()

    def _losses(self, logits: Tensor, batch: Batch) -> Tensor:
        speech, edge = F.binary_cross_entropy_with_logits(logits, batch["targets"].float(), reduction="none").unbind(2)
        return (speech + self.config.loss.edge_weight * edge) * batch["known"]

    def _item(self, chunk: Chunk, rng: Generator | None) -> tuple[Heard, np.ndarray, np.ndarray]:
        """Features (frames, bins), targets (frames, outputs), and which frames count."""
        if rng and rng.random() < self.config.loss.speechless_share:
            length, rate = self.store.items[chunk.utt].samples, self.config.frontend.sample_rate
            sound = speechless_sound(self.pipeline.on_waveform.noise(length, rng), rate, rng)
            features, chunk = self.pipeline.from_waveform(sound, rng), Chunk(chunk.utt, "", "")
        else:
            features = self.pipeline.augmented(chunk.utt, rng) if rng else self.pipeline.plain(chunk.utt)
        times = (np.arange(len(features))[:, None] + 0.5) / self.config.frontend.frames_per_second
        speech, unsure = listed_spans(chunk.speech), listed_spans(chunk.unsure)
        edges = speech.reshape(-1, 1) + np.array([-EDGE_SECONDS, EDGE_SECONDS])
        inside = [((spans[:, 0] <= times) & (times < spans[:, 1])).any(axis=1) for spans in (speech, edges, unsure)]
        return features, np.stack(inside[:2], axis=1), ~np.asarray(inside[2])


build = SpeechActivityTask


def finalize(task: SpeechActivityTask, folder: Path, about: dict[str, Any]) -> None:
    model, frontend = task.model.eval(), task.config.frontend
    axes = {name: {0: "batch", 1: "frames"} for name in ("features", "logits")}
    export_graph(model, (torch.zeros(1, 100, frontend.num_bins),), axes, folder / ONNX_FILE)
    session = open_session(folder / ONNX_FILE, threads=1)
    inputs = [task.pipeline.plain(chunk.utt)[None] for chunk in task.chunks["dev"][:ITEMS_COMPARED]]
    with torch.no_grad():
        difference = checked_difference(
            (session.run(None, {"features": features})[0], model(torch.from_numpy(features))) for features in inputs
        )
    card = {
        **about,
        "frontend": asdict(frontend),
        "normalize": task.config.model.normalize,
        "chunk_seconds": CHUNK_SECONDS,
        "parameters": sum(parameter.numel() for parameter in model.parameters()),
    }
    write_card(folder, card)
    print(f"ONNX is within {difference:.1e} of torch")
