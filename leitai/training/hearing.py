"""What a network hears, in training and in its export: filterbanks, the waveform, or a frozen Whisper's frames."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from leitai.augment.pipeline import FeaturePipeline
from leitai.augment.waveform_pipeline import WaveformPipeline, WhisperPipeline
from leitai.config import read_yaml
from leitai.data.feature_store import FeatureStore
from leitai.errors import UserError
from leitai.runtime.card import model_folder
from leitai.runtime.frontend import Normalization
from leitai.training.config import FilterbankConfig
from leitai.training.pretrained import whisper_parts
from leitai.training.task import Batch, Objective
from leitai.whisper import SIZES

# How well a clip's stored frames must agree with fresh ones. They may have been computed in bf16.
LEAST_COSINE = 0.98


class Hearing:
    """The frozen part of Whisper is no part of the task's model, so that no checkpoint holds it."""

    def __init__(self, config: FilterbankConfig, store: FeatureStore, mode: Normalization | None) -> None:
        self.config = config
        parts = whisper_parts(config.whisper) if config.whisper else None
        self.frozen, self.whisper = parts.frozen if parts else None, parts.learning if parts else None
        kind = WhisperPipeline if config.whisper else WaveformPipeline if config.hears_waveforms else FeaturePipeline
        self.pipeline = kind(store, config.frontend, config.augment, mode)

    @property
    def facts(self) -> dict[str, Any]:
        """For the model's card."""
        return {"frame_samples": self.pipeline.frontend.frame_shift} if self.config.hears_waveforms else {}

    def objective(self, model: nn.Module) -> Objective:
        tuned = list(self.whisper.tuned.parameters()) if self.whisper else []
        trained = [parameter for parameter in model.parameters() if parameter.requires_grad]
        return Objective(trained, self.config.train.optimizer, pretrained=[p for p in tuned if p.requires_grad])

    def training_features(self, batch: Batch) -> Tensor:
        if not (self.frozen and self.config.trains_on_samples):
            return batch["features"]
        return self.frozen.to(batch["features"].device)(batch["features"], batch.get("lengths"))

    def check_start(self, source: Path) -> None:
        """What learnt on one Whisper's frames means nothing on another's, or on filterbanks."""
        settings = model_folder(source) / "config.yaml"
        encoder = read_yaml(settings).get("model", {}).get("encoder", {}) if settings.is_file() else {}
        own = self.config.whisper.source if self.config.whisper else ""
        ours, theirs = (Path(SIZES.get(name, name)).name or "no Whisper" for name in (own, encoder.get("source", "")))
        if ours != theirs:
            raise UserError(
                f"--init-from {source} is built on {theirs}, and this system on {ours}. "
                "Give both the same model.encoder.source."
            )

    def whole(self, model: nn.Module) -> nn.Module:
        """The network that is exported."""
        return nn.Sequential(self.frozen, model).eval() if self.frozen else model

    @torch.no_grad()
    def export_inputs(self, utts: Sequence[str]) -> list[np.ndarray]:
        """What `whole` takes for these utterances."""
        if not (self.frozen and isinstance(self.pipeline, WhisperPipeline)):
            return list(map(self.pipeline.plain, utts))
        rows = list(map(self.pipeline.rows, utts))
        utt, shortest = min(zip(utts, rows, strict=True), key=lambda pair: len(pair[1]))
        stored, fresh = self.pipeline.store.features(utt), self.frozen(torch.from_numpy(shortest)[None])[0]
        if len(stored) == len(fresh) <= self.frozen.positions.num_embeddings and not (
            stored.shape == fresh.shape
            and torch.cosine_similarity(torch.from_numpy(stored), fresh).mean() > LEAST_COSINE
        ):
            raise UserError(
                "the Whisper of model.encoder.source is not the one that made the features. Put that one back, or "
                "run from --stage 2 under a new --tag."
            )
        return rows
