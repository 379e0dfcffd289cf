"""The training loop.

All that is random derives from the seed and a position: the order from the epoch, an item's augmentation from the
epoch and the item, dropout from the step and the pass. A checkpoint therefore needs no random state, and on the CPU a
resumed run equals an undisturbed one bit for bit.
"""

import math
import signal
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, nullcontext
from functools import partial
from pathlib import Path
from typing import Any

import torch

from leitai.errors import UserError
from leitai.training.adversary import hardened
from leitai.training.batching import BatchPlan
from leitai.training.checkpoints import Checkpoints, History, save_weights
from leitai.training.compiling import compile_blocks
from leitai.training.config import ExperimentConfig
from leitai.training.hardware import Hardware
from leitai.training.memory import fit_passes
from leitai.training.optimizers import ScheduledOptimizer
from leitai.training.progress import Progress
from leitai.training.ranks import Ranks, SharedGradient
from leitai.training.steps import DEAD_WORKER, Pass, Steps
from leitai.training.task import Batch, Task, WithPipeline

CHECKPOINT_SECONDS = 120
STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)


class Trainer:
    def __init__(
        self, task: Task, experiment: ExperimentConfig, hardware: Hardware, folder: Path, events: Path
    ) -> None:
        config = experiment.train
        self.hardened = partial(hardened, config=experiment.adversarial_steps, of_samples=experiment.trains_on_samples)
        self.task, self.config, self.hardware, self.events = task, config, hardware, events
        self.model, self.ranks = task.model.to(hardware.device), Ranks(hardware.device)
        self.bf16 = config.precision == "bf16" or (config.precision == "auto" and hardware.has_bf16)
        place, self.finish_batch = experiment.compute.features_on, None
        if isinstance(task, WithPipeline) and (
            place == "device" or (place == "auto" and hardware.device.type != "cpu")
        ):
            self.finish_batch = task.pipeline.move_to(hardware.device)
        self.compiled = experiment.compute.compile
        if self.compiled:
            compile_blocks(self.model)
        self.checkpoints = Checkpoints(folder)
        self.steps = Steps(task, config, self.ranks, experiment.compute.pass_seconds)
        self.total_steps = self.steps.per_epoch * config.epochs
        self.optimizers = {
            name: ScheduledOptimizer(objective, self.steps.per_epoch, self.total_steps, self.bf16)
            for name, objective in task.objectives().items()
        }
        self.gradients = {
            name: SharedGradient(optimizer.parameters, partial(self._loss, objective=name), self.ranks)
            for name, optimizer in self.optimizers.items()
        }
        self.step = 0
        self.history: History = []
        self.seconds_trained = 0.0
        self.stop_requested = False

    def run(self, initialize: Callable[[], None] = lambda: None) -> None:
        """`initialize` sets the starting weights, and is called unless there is a checkpoint to resume from."""
        torch.set_num_threads(self.hardware.threads)
        with self.ranks.leader_first():  # it sets a damaged checkpoint aside
            state = self.checkpoints.load_state()
        if state:
            self._resume(state)
        else:
            initialize()
        hardware = f"{self.ranks.count} × {self.hardware}" if self.ranks.count > 1 else str(self.hardware)
        print(
            f"training {sum(p.numel() for p in self.model.parameters() if p.requires_grad):,} parameters for "
            f"{self.config.epochs} epochs of {self.steps.per_epoch} steps, on {hardware} "
            f"in {'bf16' if self.bf16 else 'fp32'}"
        )
        self.fit_memory()
        self._train()
        if self.ranks.leads:
            epochs = self.checkpoints.epochs_to_average(self.history, self.config.average)
            outcome = {"history": self.history, "averaged_epochs": epochs, "seconds": self.seconds_trained}
            self.checkpoints.finish({**outcome, "hardware": hardware})
        self.ranks.wait()

    def fit_memory(self) -> None:
        if self.hardware.device.type == "cuda":
            fit_passes(self.steps, self._try_batch, self.hardware.device)

    def _train(self) -> None:
        self.saved_at, progress = time.monotonic(), None
        with ExitStack() as stack:
            stack.enter_context(_explaining_failures())
            stack.enter_context(self._stopping_between_steps())
            if self.ranks.leads:
                progress = stack.enter_context(closing(Progress(self.events, self.step, self.total_steps)))
            for passes in stack.enter_context(closing(self.steps.load(self.step, self.hardware))):
                rates = {name: optimizer.rate(self.step) for name, optimizer in self.optimizers.items()}
                losses = self.train_step(passes)
                self.step += 1
                if progress:
                    progress.step_done(self.step, losses, rates)
                self._after_step(progress)

    def train_step(self, passes: list[Pass]) -> dict[str, float]:
        self.model.train()
        losses = {}
        for place, (name, optimizer) in enumerate(self.optimizers.items()):
            gradient, loss_of = self.gradients[name], partial(self._loss, objective=name)
            total = torch.zeros((), device=self.hardware.device) if passes else gradient.add(None, 0, last=True)
            for each in passes:
                position = (place, each.number) if place or each.number else ()
                torch.manual_seed(hash((self.config.seed, self.step, *position)))
                batch = self.hardened(self._on_device(each.batch), loss_of)
                total += gradient.add(batch, each.share, last=each is passes[-1])
            if not (self.ranks.total(total).isfinite() and optimizer.update(self.step)):
                raise UserError(
                    f"training diverged at step {self.step + 1}: the loss or its gradient is not finite. "
                    "Lower train.optimizer.learning_rate, under a new --tag."
                )
            losses[name] = total.item()
        return losses

    def _loss(self, batch: Batch, objective: str) -> torch.Tensor:
        with torch.autocast(self.hardware.device.type, torch.bfloat16, enabled=self.bf16):
            return self.task.loss(batch, objective, self.step / self.total_steps)

    def _try_batch(self, batch: Batch) -> None:
        self.model.train()
        for name, optimizer in self.optimizers.items():
            torch.autograd.grad(self._loss(self._on_device(batch), name), optimizer.parameters, allow_unused=True)

    def _after_step(self, progress: Progress | None) -> None:
        """Only the leader has a `progress`."""
        epoch, into_epoch = divmod(self.step, self.steps.per_epoch)
        validating = not into_epoch and (epoch % self.config.validate_every == 0 or epoch == self.config.epochs)
        if progress and validating:
            figures = self._validate()
            self.history.append({"epoch": epoch, **figures})
            progress.validated(self.step, epoch, self.config.epochs, figures)
            save_weights(self.checkpoints.epoch_file(epoch), self.model.state_dict())
        stopping = self.ranks.any(self.stop_requested)
        if progress and (validating or stopping or time.monotonic() - self.saved_at > CHECKPOINT_SECONDS):
            self._save()
        if stopping:
            self.ranks.wait()  # the first rank to end takes the others with it
            print(f"stopped after step {self.step} of {self.total_steps}, which is saved")
            raise KeyboardInterrupt

    @torch.no_grad()
    def _validate(self) -> dict[str, float]:
        self.model.eval()
        plan = BatchPlan(self.task.seconds("dev"), min(self.config.batch_seconds, self.steps.pass_seconds))
        batches = (self.task.make_batch("dev", items, None) for items in plan.batches(seed=0, epoch=0))
        with torch.compiler.set_stance("force_eager") if self.compiled else nullcontext():
            figures = self.task.validate(map(self._on_device, batches))
        if not all(map(math.isfinite, figures.values())):
            raise UserError(
                "training diverged: the dev loss is not finite. Lower the learning rate, under a new --tag."
            )
        return figures

    def _on_device(self, batch: Batch) -> Batch:
        moved = {name: tensor.to(self.hardware.device, non_blocking=True) for name, tensor in batch.items()}
        return self.finish_batch(moved) if self.finish_batch else moved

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


@contextmanager
def _explaining_failures() -> Iterator[None]:
    try:
        yield
    except torch.OutOfMemoryError:
        raise UserError("the GPU ran out of memory. Lower compute.pass_seconds, and training resumes.") from None
    except RuntimeError as error:
        if "DataLoader worker" not in str(error) and "shared memory" not in str(error):
            raise
        raise UserError(DEAD_WORKER) from None
