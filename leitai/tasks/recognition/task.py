"""Batches and losses for U2++."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import cast

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from leitai.augment.pipeline import FeaturePipeline, Heard
from leitai.data.disk_list import DiskList, streamed_digest
from leitai.data.feature_store import FeatureStore
from leitai.data.summary import DATA_FORMAT_VERSION
from leitai.errors import UserError
from leitai.files import read_json
from leitai.metrics.cer import align
from leitai.models.decoder import Decoder
from leitai.models.event_detector import peak_pooled
from leitai.models.subsampling import subsampled
from leitai.models.u2pp import U2pp
from leitai.recognition.ctc import greedy
from leitai.recognition.units import Units
from leitai.stutter.events import KINDS, labels_of
from leitai.tasks.recognition.config import RecognitionConfig as Config
from leitai.tasks.recognition.export import finalize
from leitai.tasks.recognition.losses import attention_loss, ctc_loss, listening_bias, reversed_targets
from leitai.tasks.recognition.pinyin import pinyin_targets, sound_parts
from leitai.tasks.recognition.pruned_loss import transducer_loss
from leitai.tasks.recognition.sources import weights_for
from leitai.tasks.recognition.tokens import STATISTICS_FILE, Example, fits, read_examples
from leitai.tasks.stutter_detection.losses import label_loss
from leitai.training.checkpoints import Weights
from leitai.training.padding import feature_batch, stacked
from leitai.training.task import Batch, Objective

__all__ = ["Config", "build", "finalize"]

LONGEST_CHUNK = 25
UNIT_STEP = 4


class RecognitionTask:
    def __init__(self, config: Config, tokens: Path, features: Path) -> None:
        self.config, self.units, self.store = config, Units.read(tokens), FeatureStore(features)
        self.pipeline = FeaturePipeline(self.store, config.frontend, config.augment, None)
        self.examples = {split: read_examples(tokens, split) for split in ("train", "dev")}
        self.examples["train"] = by_severity(self.examples["train"], config.loss.severity_repeats or {})
        self.pinyin_ids, examples = [], self.examples["train"] if config.model.pinyin_heads else ()
        heard = {tuple(syllable): syllable for example in examples for syllable in example.pinyin}
        for head in config.model.pinyin_heads:
            names = set(pinyin_targets(list(heard.values()), head.units))
            self.pinyin_ids.append({name: index for index, name in enumerate(sorted(names), start=1)})
        parts = sound_parts(self.units.symbols) if config.model.share_sounds else None
        sizes = [len(ids) + 1 for ids in self.pinyin_ids]
        self.model = U2pp(
            config.model,
            config.frontend.num_bins,
            len(self.units),
            parts,
            sizes,
            len(KINDS) * bool(config.loss.stutter_weight),
            pruning=True,
        )
        statistics = read_json(tokens / STATISTICS_FILE, DATA_FORMAT_VERSION)
        self.model.encoder.subsampling.normalize_by(statistics["mean"], statistics["deviation"])

    def seconds(self, split: str) -> Iterable[float]:
        return (self.pipeline.seconds(example.utt, training=split == "train") for example in self.examples[split])

    def data_digest(self) -> str:
        splits = (((e.utt, e.units, self.store.items[e.utt].checksum) for e in s) for s in self.examples.values())
        return streamed_digest(iter([self.units.symbols, splits]))

    def objectives(self) -> dict[str, Objective]:
        tables = [parameter for table in self.model.tables().values() for parameter in table.parameters()]
        return {"recognizer": Objective(list(self.model.parameters()), self.config.train.optimizer, tables)}

    def make_batch(self, split: str, items: Sequence[int], rngs: Sequence[Generator] | None) -> Batch:
        examples = [self.examples[split][item] for item in items]
        heard = map(self._augmented, examples, rngs) if rngs else map(self._plain, examples)
        features, labels = zip(*heard, strict=True)
        batch = {
            **feature_batch(features),
            "events": torch.from_numpy(np.stack(labels)).float(),
            **_padded("units", [example.units for example in examples]),
        }
        for index, (head, ids) in enumerate(zip(self.config.model.pinyin_heads, self.pinyin_ids, strict=True)):
            spoken = (pinyin_targets(example.pinyin, head.units) for example in examples)
            batch |= _padded(f"pinyin{index}", [[ids[name] for name in names if name in ids] for names in spoken])
        return batch

    def loss(self, batch: Batch, objective: str, progress: float) -> Tensor:
        chunked, chunk = torch.rand(()) < self.config.loss.chunked_share, int(torch.randint(LONGEST_CHUNK, ())) + 1
        encoded, layers = self.model.encoder(batch["features"], batch["lengths"], chunk if chunked else 0)
        total = u2pp_losses(self.model, self.config, self.units.edge, encoded, batch, progress)["loss"]
        lengths = subsampled(batch["lengths"])
        for index, (head, layer) in enumerate(zip(self.config.model.pinyin_heads, self.model.pinyin, strict=True)):
            targets, counts = batch[f"pinyin{index}"], batch[f"pinyin{index}_counts"]
            total = total + head.weight * ctc_loss(layer(layers[head.after_block - 1]), lengths, targets, counts)
        if self.model.events:
            logits = peak_pooled(self.model.events(encoded).float(), lengths)
            total = total + self.config.loss.stutter_weight * len(encoded) * label_loss(logits, batch["events"])
        return total / len(encoded)

    def validate(self, batches: Iterable[Batch]) -> dict[str, float]:
        """With full context, so that epochs compare. `errors` is the percentage of units that CTC alone gets wrong."""
        totals, errors = defaultdict[str, float](float), 0
        for batch in batches:
            encoded, _ = self.model.encoder(batch["features"], batch["lengths"])
            losses = u2pp_losses(self.model, self.config, self.units.edge, encoded, batch)
            for name in filter(losses.__contains__, ("loss", "ctc", "attention", "transducer")):
                totals[name] += losses[name].item()
            rows = zip(self.model.ctc(encoded), batch["lengths"], batch["units"], batch["units_counts"], strict=True)
            for logits, frames, units, count in rows:
                edits = align(units[:count].tolist(), greedy(logits[: subsampled(frames)].cpu().numpy()))
                errors += sum(said != heard for said, heard in edits)
        dev = self.examples["dev"]
        means = {name: total / len(dev) for name, total in totals.items()}
        return {**means, "errors": 100 * errors / sum(len(example.units) for example in dev)}

    def starting_weights(self, source: Path) -> Weights:
        return weights_for(self.model, source)

    def _plain(self, example: Example) -> tuple[Heard, np.ndarray]:
        return self.pipeline.plain(example.utt), np.array(example.events or [0] * len(KINDS))

    def _augmented(self, example: Example, rng: Generator) -> tuple[Heard, np.ndarray]:
        features, added = self.pipeline.stuttered(example.utt, self.config.augment.stutter, rng)
        if not fits(example.units, len(features)):
            features, added = self.pipeline.unchanged(example.utt), []
        return features, np.maximum(example.events or 0, labels_of(added))


def by_severity(examples: DiskList[Example], repeats: dict[str, int]) -> DiskList[Example]:
    if not repeats:
        return examples
    if not any(example.severity in repeats for example in examples):
        raise UserError(
            f"loss.severity_repeats names {', '.join(repeats)}, and no training utterance has such a severity. "
            "Give the table a 'severity' column, or set it to null."
        )
    return examples.repeated(lambda example: repeats.get(example.severity, 1))


def u2pp_losses(
    model: U2pp, config: Config, edge: int, encoded: Tensor, batch: Batch, progress: float = 1.0
) -> dict[str, Tensor]:
    """Sums over the batch."""
    settings, lengths, counts = config.loss, subsampled(batch["lengths"]), batch["units_counts"]
    losses = {"ctc": ctc_loss(model.ctc(encoded), lengths, batch["units"], counts, settings.ctc_backend)}
    guidance = max(1 - progress / settings.guided_share, 0) ** 2 if settings.guided_share else 0.0
    for side, decoder in model.decoders.items():
        targets = batch["units"] if side == "left" else reversed_targets(batch["units"], counts)
        bias = listening_bias(encoded, lengths, targets, counts, guidance, backwards=side == "right")
        losses[side] = attention_loss(
            cast(Decoder, decoder), encoded, bias, targets, counts, edge, settings.label_smoothing
        )
    if model.decoders:
        losses["attention"] = losses["left"].lerp(losses.get("right", losses["left"]), settings.reverse_weight)
    if model.transducer:
        losses["transducer"] = transducer_loss(model, encoded, lengths, batch["units"], counts, progress)
    others = [losses[name] for name in ("attention", "transducer") if name in losses] or [losses["ctc"]]
    return {**losses, "loss": torch.stack(others).mean().lerp(losses["ctc"], settings.ctc_weight)}


def _padded(name: str, rows: list[list[int]]) -> Batch:
    tensors = [torch.tensor(row, dtype=torch.int64) for row in rows]
    return {name: stacked(tensors, UNIT_STEP), f"{name}_counts": torch.tensor(list(map(len, rows)))}


build = RecognitionTask
