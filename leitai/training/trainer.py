"""The training loop.

All that is random derives from the seed and a position: the order from the epoch, an item's augmentation from the
epoch and the item, dropout from the step. A checkpoint therefore needs no random state, and on the CPU a resumed run
equals an undisturbed one bit for bit.
"""

import itertools
import math
import signal
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch.utils.data import DataLoader, Dataset

from leitai.errors import UserError
from leitai.training.adversary import hardened
from leitai.training.batching import BatchPlan
from leitai.training.checkpoints import Checkpoints, History, save_weights
from leitai.training.config import ExperimentConfig
from leitai.training.hardware import Hardware
from leitai.training.optimizers import ScheduledOptimizer
from leitai.training.progress import Progress
from leitai.training.task import Batch, Task

CHECKPOINT_SECONDS = 120
STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)

Request = tuple[int, list[list[int]]]  # an epoch, and the items of each of a step's batches
StepBatches = list[tuple[Batch, float]]  # each batch with its share of the step's items


class _Steps(Dataset[StepBatches | UserError]):
    def __init__(self, task: Task, seed: int) -> None:
        self.task, self.seed = task, seed

    def __getitem__(self, request: Request) -> StepBatches | UserError:
        epoch, groups = request
        try:
            return [(self._batch(epoch, items), len(items) / sum(map(len, groups))) for items in groups]
        except UserError as error:
            return error  # raised in a worker, it would come back wrapped in a traceback

    def _batch(self, epoch: int, items: list[int]) -> Batch:
        rngs = [np.random.default_rng([self.seed, epoch, item + 1]) for item in items]
        return self.task.make_batch("train", items, rngs)


class Trainer:
    def __init__(
        self, task: Task, experiment: ExperimentConfig, hardware: Hardware, folder: Path, events: Path
    ) -> None:
        config, self.adversary = experiment.train, experiment.adversarial_steps
        self.task, self.config, self.hardware, self.events = task, config, hardware, events
        self.model = task.model.to(hardware.device)
        self.bf16 = config.precision == "bf16" or (config.precision == "auto" and hardware.has_bf16)
        self.checkpoints = Checkpoints(folder)
        self.plan = BatchPlan(task.seconds("train"), config.batch_seconds, config.batch_items)
        self.steps_per_epoch = math.ceil(len(self.plan) / config.accumulate)
        self.total_steps = self.steps_per_epoch * config.epochs
        self.optimizers = {
            name: ScheduledOptimizer(objective, self.steps_per_epoch, self.total_steps, self.bf16)
            for name, objective in task.objectives().items()
        }
        self.step = 0
        self.history: History = []
        self.seconds_trained = 0.0
        self.stop_requested = False

    def run(self, initialize: Callable[[], None] = lambda: None) -> None:
        """`initialize` sets the starting weights, and is called unless there is a checkpoint to resume from."""
        torch.set_num_threads(self.hardware.threads)
        if state := self.checkpoints.load_state():
            self._resume(state)
        else:
            initialize()
        print(
            f"training {sum(p.numel() for p in self.model.parameters() if p.requires_grad):,} parameters for "
            f"{self.config.epochs} epochs of {self.steps_per_epoch} steps, on {self.hardware} "
            f"in {'bf16' if self.bf16 else 'fp32'}"
        )
        self.saved_at = time.monotonic()
        with closing(Progress(self.events, self.step, self.total_steps)) as progress, self._stopping_between_steps():
            for batches in self._loader():
                if isinstance(batches, UserError):
                    raise batches
                rates = {name: optimizer.rate(self.step) for name, optimizer in self.optimizers.items()}
                losses = self._train_step(batches)
                self.step += 1
                progress.step_done(self.step, losses, rates)
                self._after_step(progress)
        self.checkpoints.finish(
            {
                "history": self.history,
                "averaged_epochs": self.checkpoints.epochs_to_average(self.history, self.config.average),
                "seconds": self.seconds_trained,
                "hardware": str(self.hardware),
            }
        )

    def _train_step(self, batches: StepBatches) -> dict[str, float]:
        torch.manual_seed(hash((self.config.seed, self.step)))
        self.model.train()
        losses = {}
        for name, optimizer in self.optimizers.items():
            total = torch.zeros((), device=self.hardware.device)
            loss_of = partial(self._loss, objective=name)
            for batch, share in batches:
                loss = loss_of(hardened(self._on_device(batch), loss_of, self.adversary)) * share
                loss.backward(inputs=optimizer.parameters)
                total += loss.detach()
            if not (total.isfinite() and optimizer.update(self.step)):
                raise UserError(
                    f"training diverged at step {self.step + 1}: the loss or its gradient is not finite. "
                    "Lower train.optimizer.learning_rate, under a new --tag."
                )
            losses[name] = total.item()
        return losses

    def _loss(self, batch: Batch, objective: str) -> torch.Tensor:
        with torch.autocast(self.hardware.device.type, torch.bfloat16, enabled=self.bf16):
            return self.task.loss(batch, objective, self.step / self.total_steps)

    def _after_step(self, progress: Progress) -> None:
        epoch, into_epoch = divmod(self.step, self.steps_per_epoch)
        validating = not into_epoch and (epoch % self.config.validate_every == 0 or epoch == self.config.epochs)
        if validating:
            figures = self._validate()
            self.history.append({"epoch": epoch, **figures})
            progress.validated(self.step, epoch, self.config.epochs, figures)
            save_weights(self.checkpoints.epoch_file(epoch), self.model.state_dict())
        stopping = self.stop_requested
        if validating or stopping or time.monotonic() - self.saved_at > CHECKPOINT_SECONDS:
            self._save()
        if stopping:
            print(f"stopped after step {self.step} of {self.total_steps}, which is saved")
            raise KeyboardInterrupt

    @torch.no_grad()
    def _validate(self) -> dict[str, float]:
        self.model.eval()
        plan = BatchPlan(self.task.seconds("dev"), self.config.batch_seconds).batches(seed=0, epoch=0)
        figures = self.task.validate(self._on_device(self.task.make_batch("dev", items, None)) for items in plan)
        if not all(map(math.isfinite, figures.values())):
            raise UserError(
                "training diverged: the dev loss is not finite. Lower the learning rate, under a new --tag."
            )
        return figures

    def _requests(self, first_step: int) -> Iterator[Request]:
        first_epoch, done = divmod(first_step, self.steps_per_epoch)
        size = self.config.accumulate
        steps = (
            (epoch, batches[first : first + size])
            for epoch in range(first_epoch, self.config.epochs)
            for batches in [self.plan.batches(self.config.seed, epoch)]
            for first in range(0, len(batches), size)
        )
        return itertools.islice(steps, done, None)

    def _loader(self) -> DataLoader[StepBatches | UserError]:
        return DataLoader(
            _Steps(self.task, self.config.seed),
            batch_size=None,
            sampler=self._requests(self.step),
            num_workers=self.hardware.workers,
            multiprocessing_context="fork" if self.hardware.workers else None,
            worker_init_fn=lambda _: signal.signal(signal.SIGINT, signal.SIG_IGN),  # type: ignore[arg-type]
            pin_memory=self.hardware.device.type == "cuda",
        )

    def _on_device(self, batch: Batch) -> Batch:
        return {name: tensor.to(self.hardware.device, non_blocking=True) for name, tensor in batch.items()}

    def _save(self) -> None:
        now = time.monotonic()
        self.seconds_trained, self.saved_at = self.seconds_trained + now - self.saved_at, now
        self.checkpoints.save_state(
            {
                "step": self.step,
                "history": self.history,
                "seconds": self.seconds_trained,
                "model": self.model.state_dict(),
                "optimizers": {name: each.state_dict() for name, each in self.optimizers.items()},
            }
        )
        self.checkpoints.prune_epochs(self.history, self.config.average)

    def _resume(self, state: dict[str, Any]) -> None:
        self.step, self.history, self.seconds_trained = state["step"], state["history"], state["seconds"]
        self.model.load_state_dict(state["model"])
        for name, each in self.optimizers.items():
            each.load_state_dict(state["optimizers"][name])
        print(f"resuming after step {self.step} of {self.total_steps}")

    @contextmanager
    def _stopping_between_steps(self) -> Iterator[None]:
        def request_stop(*_: object) -> None:
            self.stop_requested = True

        previous = {number: signal.signal(number, request_stop) for number in STOP_SIGNALS}
        try:
            yield
        finally:
            for number, handler in previous.items():
                signal.signal(number, handler)
