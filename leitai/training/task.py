"""What the trainer needs to know about a task."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol, runtime_checkable

from numpy.random import Generator
from torch import Tensor, nn

from leitai.augment.pipeline import FeaturePipeline
from leitai.training.config import OptimizerConfig

Batch = dict[str, Tensor]


@dataclass(frozen=True)
class Objective:
    """Parameters with a loss and an optimiser of their own. Adversarial training has two."""

    parameters: list[nn.Parameter]
    optimizer: OptimizerConfig
    tables: Sequence[nn.Parameter] = ()  # those of the parameters that have a row for each word, and do not suit Muon
    pretrained: Sequence[nn.Parameter] = ()  # those that learn at `pretrained_share` of the rate


@runtime_checkable
class WithPipeline(Protocol):
    """A task whose items come from a feature store."""

    pipeline: FeaturePipeline


class Task(Protocol):
    @property
    def model(self) -> nn.Module:
        """Everything that is trained."""

    def seconds(self, split: str) -> Iterable[float]:
        """The length that each item of `train` or `dev` has in a batch."""

    def data_digest(self) -> str:
        """Changes whenever the training or dev data does."""

    def objectives(self) -> dict[str, Objective]:
        """In every step, each is updated in turn."""

    def make_batch(self, split: str, items: Sequence[int], rngs: Sequence[Generator] | None) -> Batch:
        """`rngs` has a generator for each item's augmentation, and is None for none."""

    def loss(self, batch: Batch, objective: str, progress: float) -> Tensor:
        """The mean over the batch's items. `progress` runs from 0 to 1 over the training."""

    def validate(self, batches: Iterable[Batch]) -> dict[str, float]:
        """Figures for the dev set, among them `loss`."""

    def starting_weights(self, source: Path) -> dict[str, Tensor]:
        """Those weights of the model folder that mean the same in this task."""
