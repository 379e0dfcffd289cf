"""Batches and losses for the detector."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from leitai.augment.on_device import Deferred
from leitai.data.disk_list import DiskList, streamed_digest
from leitai.data.feature_store import FeatureStore, bin_statistics
from leitai.errors import UserError
from leitai.metrics.events import best_thresholds, f1_scores
from leitai.models.event_detector import EventDetector
from leitai.stutter.detector import FIELD, long_enough
from leitai.stutter.events import KINDS, labels_of
from leitai.stutter.stages.clips import Clip, stream_clips
from leitai.tasks.recognition.sources import load_source
from leitai.tasks.stutter_detection.config import DetectionConfig as Config
from leitai.tasks.stutter_detection.finalize import finalize
from leitai.tasks.stutter_detection.losses import contrastive_loss, label_loss
from leitai.training.checkpoints import Weights
from leitai.training.hearing import Hearing
from leitai.training.padding import feature_batch
from leitai.training.task import Batch, Objective
from leitai.training.transfer import source_card, stored_weights

__all__ = ["Config", "build", "finalize"]


class DetectionTask:
    def __init__(self, config: Config, manifests: Path, features: Path) -> None:
        self.config, self.store = config, FeatureStore(features)
        self.hearing = Hearing(config, self.store, config.model.normalize)
        self.pipeline = self.hearing.pipeline
        heard = DiskList(clip for clip in stream_clips(manifests) if clip.labels and clip.utt in self.store.items)
        # A window of a longer clip might miss what its labels describe.
        usable = heard.where(lambda clip: self.pipeline.is_whole(clip.utt))
        train, dev = usable.where(lambda clip: clip.split == "train"), usable.where(lambda clip: clip.split == "dev")
        if not (train and dev):
            raise UserError("no train or no dev clip is under augment.longest_seconds. Cut them, or raise it.")
        if not (config.augment.stutter.probability or any(any(clip.labels) for clip in train)):
            raise UserError("no training clip has an event. For fluent speech, set augment.stutter.probability.")
        self.too_long = sum(clip.split == "train" for clip in heard) - len(train)
        self.clips = {"train": balanced(train, config.loss.most_repeats), "dev": dev}
        self.model = EventDetector(config.model, config.frontend.num_bins, len(KINDS), self.hearing.whisper)
        if first_layer := self.model.first_layer:
            first_layer.normalize_by(**bin_statistics(DiskList(clip.utt for clip in train), self.pipeline.plain))

    def seconds(self, split: str) -> Iterable[float]:
        return (self.pipeline.seconds(clip.utt, training=split == "train") for clip in self.clips[split])

    def data_digest(self) -> str:
        splits = (((c.utt, c.labels, self.store.items[c.utt].checksum) for c in each) for each in self.clips.values())
        return streamed_digest(splits)

    def objectives(self) -> dict[str, Objective]:
        if self.too_long:
            print(f"note: {self.too_long} clip(s) exceed augment.longest_seconds, and are not trained on")
        return {"detector": self.hearing.objective(self.model)}

    def make_batch(self, split: str, items: Sequence[int], rngs: Sequence[Generator] | None) -> Batch:
        features, labels = [], []
        for index, clip in enumerate(self.clips[split][item] for item in items):
            if rngs:
                own, added = self.pipeline.stuttered(clip.utt, self.config.augment.stutter, rngs[index])
            else:
                own, added = self.pipeline.plain(clip.utt), []
            features.append(own.looped_to(FIELD) if isinstance(own, Deferred) else long_enough(own))
            labels.append(np.maximum(clip.labels, labels_of(added)))
        return {**feature_batch(features), "labels": torch.from_numpy(np.stack(labels)).float()}

    def loss(self, batch: Batch, objective: str, progress: float) -> Tensor:
        frames, settings = self.model.encode(self.hearing.training_features(batch), batch["lengths"]), self.config.loss
        logits, frame_logits = self.model.classify(frames, batch["lengths"])
        loss = label_loss(logits, batch["labels"], settings.focus)
        if settings.contrastive_weight:
            counts = self.model.frame_counts(batch["lengths"])
            assert counts is not None
            loss = loss + settings.contrastive_weight * contrastive_loss(frames, frame_logits, counts)
        return loss

    def validate(self, batches: Iterable[Batch]) -> dict[str, float]:
        """`f1` is at dev's own best thresholds, so it flatters."""
        pairs = [(self.model(batch["features"], batch["lengths"])[0], batch["labels"]) for batch in batches]
        logits, labels = (torch.cat(each).cpu() for each in zip(*pairs, strict=True))
        probabilities, truth = logits.sigmoid().numpy(), labels.numpy() > 0
        f1 = f1_scores(truth, probabilities > best_thresholds(truth, probabilities))["f1"]
        return {"loss": label_loss(logits, labels).item(), "f1": f1}

    def starting_weights(self, source: Path) -> Weights:
        self.hearing.check_start(source)
        if source_card(source)["task"] == "recognition":
            return load_source(source)[0].state_dict()
        return stored_weights(source)


def balanced(clips: DiskList[Clip], most_repeats: int) -> DiskList[Clip]:
    """A clip comes as often as its rarest event is rarer than the commonest kind, up to `most_repeats`."""
    labels = np.fromiter((clip.labels for clip in clips), np.dtype((bool, len(KINDS))))
    counts = labels.sum(axis=0).clip(min=1)
    repeats = np.rint(counts.max() / counts).clip(max=most_repeats).astype(np.int16)
    return clips.at(np.arange(len(clips)).repeat((labels * repeats).max(axis=1).clip(min=1)))


build = DetectionTask
