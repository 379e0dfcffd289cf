"""What one rank computes in each step: which items, cut into which passes, made by which workers."""

import itertools
import math
import signal
from collections.abc import Generator, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from torch.utils.data import DataLoader, Dataset

from leitai.errors import UserError
from leitai.training.batching import FEWEST_ITEMS, BatchPlan
from leitai.training.config import TrainConfig
from leitai.training.hardware import Hardware
from leitai.training.ranks import Ranks
from leitai.training.task import Batch, Task

DEAD_WORKER = (
    "a process that makes batches died, as a rule for want of memory or of room in /dev/shm. "
    "The same command resumes from the last checkpoint."
)
Request = tuple[int, list[list[int]]]  # an epoch, and the items of each of a step's passes


class Pass(NamedTuple):
    """What goes through the network at once."""

    number: int  # among all ranks' passes of the step
    batch: Batch
    share: float  # of the step's items


class Steps(Dataset[list[Pass] | UserError]):
    """A step's items follow from the configuration alone. Only their cut into passes depends on the hardware."""

    def __init__(self, task: Task, config: TrainConfig, ranks: Ranks, pass_seconds: float | None) -> None:
        self.task, self.config, self.ranks, self.pass_seconds = task, config, ranks, pass_seconds or math.inf
        self.plan = BatchPlan(task.seconds("train"), config.batch_seconds, config.batch_items)
        self.lengths = self.plan.lengths
        self.per_epoch = math.ceil(len(self.plan) / config.accumulate)

    def __getitem__(self, request: Request) -> list[Pass] | UserError:
        epoch, groups = request
        own = itertools.islice(enumerate(groups), self.ranks.rank, None, self.ranks.count)
        try:
            return [Pass(n, self.batch(epoch, items), len(items) / sum(map(len, groups))) for n, items in own]
        except (UserError, OSError) as error:
            return UserError(str(error))  # raised in a worker, it would come back wrapped in a traceback

    def batch(self, epoch: int, items: list[int]) -> Batch:
        rngs = [np.random.default_rng([self.config.seed, epoch, item + 1]) for item in items]
        return self.task.make_batch("train", items, rngs)

    def seconds(self, items: Sequence[int]) -> float:
        """With padding."""
        return float(len(items) * self.lengths[list(items)].max())

    def passes(self, batches: list[list[int]]) -> list[list[int]]:
        """As few as fit `pass_seconds` and give every rank as many, if the items are enough for that."""
        fitting = (min(self.pass_seconds / self.lengths[items].max(), len(items)) for items in batches)
        most = [max(len(items) // FEWEST_ITEMS, 1) for items in batches]
        counts = [min(math.ceil(len(b) / max(int(n), 1)), m) for b, n, m in zip(batches, fitting, most, strict=True)]
        while sum(counts) % self.ranks.count and counts != most:
            counts[int(np.argmax(np.divide(most, counts)))] += 1
        return [items[first::count] for items, count in zip(batches, counts, strict=True) for first in range(count)]

    def requests(self, first_step: int) -> Iterator[Request]:
        first_epoch, done = divmod(first_step, self.per_epoch)
        size = self.config.accumulate
        steps = (
            (epoch, list(itertools.islice(batches, size)))
            for epoch in range(first_epoch, self.config.epochs)
            for batches in [self.plan.batches(self.config.seed, epoch)]
            for _ in range(self.per_epoch)
        )
        return ((epoch, self.passes(batches)) for epoch, batches in itertools.islice(steps, done, None))

    def hardest(self) -> list[list[int]]:
        """The pass with the most audio, and the one with the longest items, since attention grows with the square."""
        passes = [items for _, groups in itertools.islice(self.requests(0), self.per_epoch) for items in groups]
        return [max(passes, key=lambda items: self.seconds(items) * self.lengths[items].max() ** n) for n in (0, 1)]

    def load(self, first_step: int, hardware: Hardware) -> Generator[list[Pass], None, None]:
        loader = DataLoader(
            self,
            batch_size=None,
            sampler=self.requests(first_step),
            num_workers=hardware.workers,
            multiprocessing_context="fork" if hardware.workers else None,
            worker_init_fn=_ignore_stop_signals,
            pin_memory=hardware.device.type == "cuda",
        )
        iterator = iter(loader)
        try:
            for passes in iterator:
                if isinstance(passes, UserError):
                    raise passes
                yield passes
        except (OSError, EOFError):
            raise UserError(DEAD_WORKER) from None
        finally:
            if hardware.workers:  # at exit they would only be sent the signal that they ignore
                iterator._shutdown_workers()  # type: ignore[attr-defined]


def _ignore_stop_signals(_: int) -> None:
    """Ctrl-C and a scheduler signal every process. The trainer ends its workers once it has saved."""
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
