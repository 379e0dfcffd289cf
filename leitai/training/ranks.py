"""The processes of one training, as each of them sees the others. Alone, a process is rank 0 of 1."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

import torch
import torch.distributed as dist
from torch import Tensor, nn
from torch.nn.parallel import DistributedDataParallel

from leitai.training.task import Batch


class Ranks:
    def __init__(self, device: torch.device) -> None:
        self.device = device
        self.rank, self.count = (dist.get_rank(), dist.get_world_size()) if dist.is_initialized() else (0, 1)

    @property
    def leads(self) -> bool:
        """The leader alone validates and writes."""
        return self.rank == 0

    def total(self, values: Tensor) -> Tensor:
        if self.count > 1:
            dist.all_reduce(values)
        return values

    def any(self, flag: bool) -> bool:
        return bool(self.total(torch.tensor(float(flag), device=self.device))) if self.count > 1 else flag

    def wait(self) -> None:
        self.any(False)

    @contextmanager
    def leader_first(self) -> Iterator[None]:
        if not self.leads:
            self.wait()
        yield
        if self.leads:
            self.wait()


class _Loss(nn.Module):
    def __init__(self, parameters: list[nn.Parameter], loss_of: Callable[[Batch], Tensor]) -> None:
        super().__init__()
        self.trained, self.loss_of = nn.ParameterList(parameters), loss_of

    def forward(self, batch: Batch | None) -> Tensor:
        return self.trained[0].sum() * 0 if batch is None else self.loss_of(batch)


class SharedGradient:
    """One objective's gradient, summed over each rank's passes and then over the ranks."""

    def __init__(self, parameters: list[nn.Parameter], loss_of: Callable[[Batch], Tensor], ranks: Ranks) -> None:
        self.parameters, self.ranks = parameters, ranks
        self.loss: Any = _Loss(parameters, loss_of)
        if ranks.count > 1:
            self.loss = DistributedDataParallel(self.loss, find_unused_parameters=True)

    def add(self, batch: Batch | None, share: float, last: bool) -> Tensor:
        """The batch's share of the loss. A rank without one passes None, so that the others do not wait for ever."""
        with nullcontext() if last or self.ranks.count == 1 else self.loss.no_sync():
            loss: Tensor = self.loss(batch) * share
            (loss * self.ranks.count).backward(inputs=self.parameters)  # the ranks' gradients are averaged
        return loss.detach()
