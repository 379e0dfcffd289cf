"""What the restoration tasks share: their batches of degraded and clean crops."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator

from leitai.data.audio_bank import TRAINED_WITH, AudioBank
from leitai.restoration.examples import Examples
from leitai.tasks.restoration.config import PairedConfig
from leitai.training.checkpoints import Weights
from leitai.training.task import Batch
from leitai.training.transfer import stored_weights


class PairedTask:
    def __init__(self, config: PairedConfig, bank: Path) -> None:
        self.crops, audio = config.crops, AudioBank(bank)
        self.examples = {split: Examples(audio, split, config.crops, config.degradation) for split in TRAINED_WITH}

    def seconds(self, split: str) -> list[float]:
        return [self.crops.seconds] * (self.crops.per_epoch if split == "train" else self.crops.for_dev)

    def data_digest(self) -> str:
        return "".join(examples.digest() for examples in self.examples.values())

    def make_batch(self, split: str, items: Sequence[int], rngs: Sequence[Generator] | None) -> Batch:
        """Dev's crops are the same in every epoch."""
        drawn = map(self.examples[split].draw, rngs or map(np.random.default_rng, items))
        columns = (torch.from_numpy(np.array(column, np.float32)) for column in zip(*drawn, strict=True))
        return dict(zip(("degraded", "target", "bandwidths"), columns, strict=True))

    def starting_weights(self, source: Path) -> Weights:
        return stored_weights(source)
