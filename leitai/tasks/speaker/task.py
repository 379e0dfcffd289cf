"""Batches and losses for the speaker network. Dev speakers are unknown to it, so it is validated by verification."""

import hashlib
import json
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F
from numpy.random import Generator
from torch import Tensor

from leitai.augment.pipeline import FeaturePipeline
from leitai.data.disk_list import DiskList, streamed_digest
from leitai.data.feature_store import FeatureStore
from leitai.data.listings import listings
from leitai.data.manifests import read_list
from leitai.errors import UserError
from leitai.metrics.verification import trial_items, verification_eer
from leitai.models.classifier import ClassifierConfig, UtteranceClassifier, with_additive_margin, with_angular_margin
from leitai.models.encoders import time_stride
from leitai.models.speaker import SpeakerNetwork
from leitai.tasks.speaker.config import SpeakerConfig as Config
from leitai.tasks.speaker.finalize import finalize
from leitai.training.padding import feature_batch, tight_batch
from leitai.training.task import Batch, Objective
from leitai.training.transfer import source_card, stored_weights

__all__ = ["Config", "build", "finalize"]

VALIDATION_SECONDS = 20.0
MARGINS = {"angular": with_angular_margin, "additive": with_additive_margin}


class SpeakerTask:
    def __init__(self, config: Config, manifests: Path, features: Path) -> None:
        self.config = config
        self.store = FeatureStore(features)
        self.pipeline = FeaturePipeline(
            self.store, config.frontend, config.augment, config.model.normalize, VALIDATION_SECONDS
        )
        self.speakers = read_list(manifests / "labels.txt")
        train, dev = (DiskList(each[:2] for each in listings(manifests, split)) for split in ("train", "dev"))
        # An epoch hears about as much of an utterance as it has.
        crop_frames = (config.augment.crop_seconds or 0) * config.frontend.frames_per_second
        self.examples: dict[str, Sequence[tuple[str, str]]] = {
            "train": train.repeated(lambda each: max(round(self.store.items[each[0]].frames / crop_frames), 1)),
            "dev": trial_items(dev),
        }
        everyone = dict.fromkeys([*self.speakers, *(speaker for _, speaker in self.examples["dev"])])
        self.numbers = {name: number for number, name in enumerate(everyone)}
        # A voice at another speed has another pitch and vocal tract, and counts as another speaker.
        self.speeds = sorted(set(config.augment.speeds)) or [1.0]
        self.model = SpeakerNetwork(config.members, config.frontend.num_bins, len(self.speakers) * len(self.speeds))
        strides = [time_stride(member.encoder, config.frontend.num_bins) for member in self.model.members]
        if len(set(strides)) > 1:
            raise UserError(f"model and companions have the time strides {strides}. Make them equal, or remove some.")
        self.stride = strides[0]

    def seconds(self, split: str) -> Iterable[float]:
        return (self.pipeline.seconds(utt, training=split == "train") for utt, _ in self.examples[split])

    def data_digest(self) -> str:
        return streamed_digest(((*e, self.store.items[e[0]].checksum) for e in s) for s in self.examples.values())

    def objectives(self) -> dict[str, Objective]:
        trained = [parameter for parameter in self.model.parameters() if parameter.requires_grad]
        return {"speaker": Objective(trained, self.config.train.optimizer)}

    def make_batch(self, split: str, items: Sequence[int], rngs: Sequence[Generator] | None) -> Batch:
        utts, speakers = zip(*(self.examples[split][item] for item in items), strict=True)
        labels = torch.tensor([self.numbers[speaker] for speaker in speakers])
        if rngs is None:
            return {**feature_batch(list(map(self.pipeline.plain, utts)), step=1), "labels": labels}
        paces = [int(rng.integers(len(self.speeds))) for rng in rngs]
        crops = map(self.pipeline.augmented, utts, rngs, [self.speeds[pace] for pace in paces])
        return {**tight_batch(list(crops)), "labels": labels + len(self.speakers) * torch.tensor(paces)}

    def loss(self, batch: Batch, objective: str, progress: float) -> Tensor:
        """Members learn apart, so that they err apart."""
        each = zip(self.model.members, self.config.members, self.model.frames(batch["features"])[0], strict=True)
        return torch.stack([self._member_loss(*member, batch["labels"], progress) for member in each]).mean()

    def validate(self, batches: Iterable[Batch]) -> dict[str, float]:
        """`loss` is the equal error rate as a fraction. Where dev has no pair of each kind, it is a guess's."""
        embeddings, labels = [], []
        for batch in batches:
            embeddings.append(self.model(batch["features"], batch["lengths"]).cpu().numpy())
            labels += batch["labels"].tolist()
        eer = verification_eer(np.concatenate(embeddings), labels) if labels else None
        return {"loss": 0.5} if eer is None else {"loss": eer / 100, "eer": eer}

    def starting_weights(self, source: Path) -> dict[str, Tensor]:
        outputs = tuple(f"classifiers.{index}.output." for index in range(len(self.config.members)))
        same_speakers = source_card(source).get("speakers_digest") == self.speakers_digest()
        return stored_weights(source, () if same_speakers else outputs)

    def speakers_digest(self) -> str:
        """Stands for the classes in a model folder, which should not list people's names."""
        return hashlib.sha256(json.dumps([self.speakers, self.speeds]).encode()).hexdigest()[:16]

    def _member_loss(
        self, member: UtteranceClassifier, config: ClassifierConfig, frames: Tensor, labels: Tensor, progress: float
    ) -> Tensor:
        """Each crop is pooled whole, and once more over a random part for each of `loss.short_seconds`."""
        loss, parts = self.config.loss, [frames]
        for seconds in loss.short_seconds:
            size = max(round(seconds * self.config.frontend.frames_per_second / self.stride), 1)
            parts.append(frames.narrow(2, int(torch.randint(frames.shape[2] - size + 1, ())), size))
        logits = member.output(member.embedding(torch.cat([member.pooling(part, None) for part in parts]))).float()
        if config.margin:  # for whole crops only: a syllable cannot be that sure
            ramp = min(progress / loss.margin_warmup_share, 1) if loss.margin_warmup_share else 1
            margin = config.margin * (loss.margin_start_share + (1 - loss.margin_start_share) * ramp)
            harder = MARGINS[loss.margin_kind](logits[: len(labels)], labels, margin, config.scale)
            logits = torch.cat([harder, logits[len(labels) :]])
        return F.cross_entropy(logits, labels.repeat(len(parts)), label_smoothing=loss.label_smoothing)


build = SpeakerTask
