"""What a run shows of itself: log lines, a progress bar and TensorBoard events."""

import os
import sys
import time
from collections import defaultdict
from pathlib import Path

from torch.utils.tensorboard import SummaryWriter
from tqdm import tqdm

STEPS_PER_EVENT = 20


class Progress:
    def __init__(self, events: Path, first_step: int, total_steps: int) -> None:
        self.first_step, self.total_steps, self.started = first_step, total_steps, time.monotonic()
        self.writer = SummaryWriter(events, purge_step=first_step + 1)
        self.losses: dict[str, list[float]] = defaultdict(list)
        # A launcher sends our output to a log, and names the terminal that it runs in.
        terminal = os.environ.get("LEITAI_TERMINAL")
        self.terminal = Path(terminal).open("w") if terminal else None  # noqa: SIM115 - closed in close()
        self.bar = tqdm(
            total=total_steps,
            initial=first_step,
            unit="step",
            file=self.terminal or sys.stderr,
            disable=None,
            leave=False,
            dynamic_ncols=True,
            smoothing=0.02,
        )

    def step_done(self, step: int, losses: dict[str, float], rates: dict[str, float]) -> None:
        for name, loss in losses.items():
            self.losses[name].append(loss)
            if step % STEPS_PER_EVENT == 0:
                recent = self.losses[name][-STEPS_PER_EVENT:]
                self.writer.add_scalar(f"train/{name}_loss", sum(recent) / len(recent), step)
                self.writer.add_scalar(f"train/{name}_learning_rate", rates[name], step)
        self.bar.set_postfix(losses, refresh=False)
        self.bar.update()

    def validated(self, step: int, epoch: int, epochs: int, figures: dict[str, float]) -> None:
        for name, value in figures.items():
            self.writer.add_scalar(f"dev/{name}", value, step)
        left = (time.monotonic() - self.started) / (step - self.first_step) * (self.total_steps - step)
        trained = ", ".join(f"{sum(values) / len(values):.3f}" for values in self.losses.values())
        dev = ", ".join(f"{name} {value:.3f}" for name, value in figures.items())
        self.bar.clear()
        print(f"epoch {epoch}/{epochs}: train loss {trained}; dev {dev}; {tqdm.format_interval(left)} left")
        self.losses.clear()

    def close(self) -> None:
        self.bar.close()
        self.writer.close()
        if self.terminal:
            self.terminal.close()
