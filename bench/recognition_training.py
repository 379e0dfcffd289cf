"""One training step of the full-size U2++ on the same batch, in leitai and in WeNet, on one thread.

Usage: . ./path.sh; OMP_NUM_THREADS=1 python3 bench/recognition_training.py --wenet CHECKOUT
"""

import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch

from bench.wenet_peer import UNITS, wenet_model
from leitai.arguments import Parser
from leitai.errors import run_main
from leitai.models.u2pp import U2pp
from leitai.tasks.recognition.config import RecognitionConfig
from leitai.tasks.recognition.task import u2pp_losses
from leitai.training.optimizers import ScheduledOptimizer
from leitai.training.task import Objective

ITEMS, FRAMES, CHARACTERS = 8, 480, 16


def main() -> None:
    parser = Parser(__doc__)
    parser.add_argument("--wenet", type=Path, required=True)
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    torch.set_num_threads(1)
    features, lengths = 12 + 3 * torch.randn(ITEMS, FRAMES, 80), FRAMES - 8 * torch.arange(ITEMS)
    units, counts = torch.randint(3, UNITS, (ITEMS, CHARACTERS)), torch.full([ITEMS], CHARACTERS)
    config = RecognitionConfig(task="recognition")
    ours, theirs = U2pp(config.model, 80, UNITS).train(), wenet_model(options.wenet).train()
    optimizer = ScheduledOptimizer(Objective(list(ours.parameters()), config.train.optimizer), 1, 1000)
    their_optimizer = torch.optim.Adam(theirs.parameters(), lr=1e-5)

    def our_step(bf16: bool) -> None:
        with torch.autocast("cpu", torch.bfloat16, enabled=bf16):
            encoded, _ = ours.encoder(features, lengths, chunk=16)
            batch = {"lengths": lengths, "units": units, "units_counts": counts}
            loss = u2pp_losses(ours, config, 2, encoded, batch)["loss"] / ITEMS
        loss.backward()
        optimizer.update(0)

    def their_step() -> None:
        batch = {"feats": features, "feats_lengths": lengths, "target": units, "target_lengths": counts}
        theirs(batch, torch.device("cpu"))["loss"].backward()
        torch.nn.utils.clip_grad_norm_(theirs.parameters(), 5)
        their_optimizer.step()
        their_optimizer.zero_grad()

    steps: dict[str, Callable[[], None]] = {
        "WeNet, fp32": their_step,
        "leitai, fp32": lambda: our_step(False),
        "leitai, bf16": lambda: our_step(True),
    }
    seconds: dict[str, list[float]] = {name: [] for name in steps}
    for _ in range(options.rounds + 1):
        for name, step in steps.items():
            started = time.process_time()
            step()
            seconds[name].append(time.process_time() - started)
    medians = {name: float(np.median(times[1:])) for name, times in seconds.items()}
    print(f"{ITEMS} utterances of up to {FRAMES / 100} s, median of {options.rounds}\n")
    print("| Step | CPU seconds | As fast as WeNet's |\n|---|---|---|")
    for name, median in medians.items():
        print(f"| {name} | {median:.2f} | {medians['WeNet, fp32'] / median:.2f} |")


if __name__ == "__main__":
    run_main(main)
