"""Batches and losses for the utterance classifier."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from numpy.random import Generator
from torch import Tensor

from leitai.augment.pipeline import Heard, mixup
from leitai.data.disk_list import DiskList, streamed_digest
from leitai.data.feature_store import FeatureStore
from leitai.data.listings import Listing, listings
from leitai.data.manifests import LABEL_KEY, read_list
from leitai.errors import UserError
from leitai.models.classifier import with_angular_margin
from leitai.tasks.classification.config import ClassificationConfig as Config
from leitai.tasks.classification.finalize import finalize
from leitai.tasks.classification.network import build_classifier
from leitai.training.hearing import Hearing
from leitai.training.padding import tight_batch
from leitai.training.task import Batch, Objective
from leitai.training.transfer import source_card, stored_weights

__all__ = ["Config", "build", "finalize"]


class Example(NamedTuple):
    utt: str
    label: int
    speaker: str
    phones: tuple[int, ...]  # 0 is the CTC blank


class ClassificationTask:
    def __init__(self, config: Config, manifests: Path, features: Path) -> None:
        self.config = config
        self.store = FeatureStore(features)
        self.hearing = Hearing(config, self.store, config.model.normalize)
        self.pipeline = self.hearing.pipeline
        self.labels = read_list(manifests / "labels.txt")
        self.units = read_list(manifests / "units.txt") if config.loss.phone_weight else []
        if config.loss.phone_weight and not self.units:
            raise UserError("this system learns from phones, and the corpus has no transcripts. Add a 'text' column.")
        label_ids = {label: index for index, label in enumerate(self.labels)}
        unit_ids = {unit: index for index, unit in enumerate(self.units, start=1)}

        def example(listing: Listing) -> Example:
            phones = tuple(unit_ids[phone] for phone in listing.columns.get("phones", "").split() if phone in unit_ids)
            return Example(listing.utt, label_ids[listing.columns[LABEL_KEY]], listing.speaker, phones)

        self.examples = {split: DiskList(map(example, listings(manifests, split))) for split in ("train", "dev")}
        voices = {(example.label, example.speaker) for example in self.examples["train"]}
        self.log_speaker_counts = torch.tensor([label for label, _ in voices]).bincount().log()
        num_units = len(self.units) + 1 if self.units else 0
        self.model = build_classifier(config.model, config.frontend, len(self.labels), num_units, self.hearing.whisper)

    def seconds(self, split: str) -> Iterable[float]:
        return (self.pipeline.seconds(example.utt, training=split == "train") for example in self.examples[split])

    def data_digest(self) -> str:
        splits = (((*e, self.store.items[e.utt].checksum) for e in split) for split in self.examples.values())
        return streamed_digest(iter([self.labels, splits]))

    def objectives(self) -> dict[str, Objective]:
        return {"classifier": self.hearing.objective(self.model)}

    def make_batch(self, split: str, items: Sequence[int], rngs: Sequence[Generator] | None) -> Batch:
        examples = [self.examples[split][item] for item in items]
        utts = [example.utt for example in examples]
        batch = {"labels": torch.tensor([example.label for example in examples])}
        if rngs and self.config.augment.between_class:
            features, others, shares = map(list, zip(*map(self._between_classes, examples, rngs), strict=True))
            batch |= {"other_labels": torch.tensor(others), "own_shares": torch.tensor(shares)}
        else:
            features = list(map(self.pipeline.augmented, utts, rngs) if rngs else map(self.pipeline.plain, utts))
        if rngs and self.config.augment.mixup:
            features, shares = mixup(features, self.config.augment.mixup, rngs)
            batch |= {"other_labels": batch["labels"].roll(1), "own_shares": torch.tensor(shares)}
        batch |= tight_batch(features)
        if self.units:
            phones = [example.phones if self.pipeline.is_whole(example.utt) else () for example in examples]
            batch["phones"] = torch.from_numpy(np.concatenate(phones).astype(np.int64))
            batch["phone_counts"] = torch.tensor([len(item) for item in phones])
        return batch

    def loss(self, batch: Batch, objective: str, progress: float) -> Tensor:
        weights = self.config.loss
        frames, lengths = self.model.encode(self.hearing.training_features(batch), batch.get("lengths"))
        loss = frames.new_zeros((), dtype=torch.float32)
        if weights.class_weight:
            logits = self.model.classify(frames, lengths).float()
            losses = self._class_losses(logits, batch["labels"], progress)
            if (shares := batch.get("own_shares")) is not None:
                losses = shares * losses + (1 - shares) * self._class_losses(logits, batch["other_labels"], progress)
            loss = loss + weights.class_weight * losses.mean()
        if weights.phone_weight:
            loss = loss + weights.phone_weight * self._phone_losses(batch, frames, lengths).mean()
        return loss

    def validate(self, batches: Iterable[Batch]) -> dict[str, float]:
        """`loss` is the plain cross-entropy or, where only phones are trained, theirs."""
        per_item: dict[str, list[Tensor]] = {"loss": [], "accuracy": [], "phone_loss": []}
        for batch in batches:
            frames, lengths = self.model.encode(batch["features"], batch.get("lengths"))
            if self.config.loss.class_weight:
                logits = self.model.classify(frames, lengths)
                per_item["loss"].append(F.cross_entropy(logits, batch["labels"], reduction="none"))
                per_item["accuracy"].append(100.0 * (logits.argmax(dim=1) == batch["labels"]))
            if self.config.loss.phone_weight:
                name = "phone_loss" if self.config.loss.class_weight else "loss"
                per_item[name].append(self._phone_losses(batch, frames, lengths))
        return {name: torch.cat(values).mean().item() for name, values in per_item.items() if values}

    def starting_weights(self, source: Path) -> dict[str, Tensor]:
        self.hearing.check_start(source)
        card = source_card(source)
        heads = {"output.": card.get("labels") != self.labels, "phone_output.": card.get("units") != self.units}
        return stored_weights(source, tuple(prefix for prefix, foreign in heads.items() if foreign))

    def _between_classes(self, example: Example, rng: Generator) -> tuple[Heard, int, float]:
        """The features, the label of what was mixed in, and the example's own share."""
        if rng.random() >= self.config.augment.between_class:
            return self.pipeline.augmented(example.utt, rng), example.label, 1.0
        # Two classes at least have training items, so this ends.
        train, other, share = self.examples["train"], example, rng.random()
        while other.label == example.label:
            other = train[rng.integers(len(train))]
        return self.pipeline.between(example.utt, other.utt, share, rng), other.label, share

    def _class_losses(self, logits: Tensor, labels: Tensor, progress: float) -> Tensor:
        model, loss = self.config.model, self.config.loss
        if model.margin:
            ramp = min(progress / loss.margin_warmup_share, 1) if loss.margin_warmup_share else 1
            logits = with_angular_margin(logits, labels, ramp * model.margin, model.scale)
        # An unknown voice is drawn to the classes heard in most voices. Adding that prior in training takes it out
        # of the model: logit adjustment (Menon et al., 2021), counting speakers and not utterances.
        logits = logits + loss.speaker_prior * self.log_speaker_counts.to(logits.device)
        return F.cross_entropy(logits, labels, reduction="none", label_smoothing=loss.label_smoothing)

    def _phone_losses(self, batch: Batch, frames: Tensor, lengths: Tensor | None) -> Tensor:
        """CTC loss a phone. It is 0 for an item with no transcript, or with more phones than frames."""
        counts = batch["phone_counts"]
        lengths = torch.full_like(counts, frames.shape[2]) if lengths is None else lengths
        log_probs = self.model.phone_log_probs(frames, lengths)
        losses = F.ctc_loss(log_probs, batch["phones"], lengths, counts, reduction="none", zero_infinity=True)
        return losses * (counts > 0) / counts.clamp(min=1)


build = ClassificationTask
