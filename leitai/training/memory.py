"""Finding out before the first step how much audio a GPU holds at once."""

from collections.abc import Callable

import torch

from leitai.errors import UserError
from leitai.training.batching import FEWEST_ITEMS
from leitai.training.steps import Steps
from leitai.training.task import Batch

# Room for the optimiser's two moments and the ranks' copy of the gradient, in multiples of the weights.
OPTIMIZER_COPIES = 3
# Augmentation lengthens items, and memory fragments.
SPARE_SHARE = 0.15


def fit_passes(steps: Steps, compute_gradient: Callable[[Batch], None], device: torch.device) -> None:
    """Try the hardest passes, and halve `steps.pass_seconds` until every rank holds them. The model stays as it was."""
    model = steps.task.model
    buffers = [buffer.clone() for buffer in model.buffers()]
    while True:
        hardest = steps.hardest()
        fits = _fits([steps.batch(0, items) for items in hardest], compute_gradient, model, device)
        model.zero_grad()
        for buffer, before in zip(model.buffers(), buffers, strict=True):
            buffer.copy_(before)
        if not steps.ranks.any(not fits):
            return
        if max(map(len, hardest)) < 2 * FEWEST_ITEMS:
            raise UserError(
                f"{len(hardest[1])} items of {steps.lengths[hardest[1]].max():.0f} s do not fit in the GPU's memory. "
                "Free it of other programs, lower augment.longest_seconds, or choose a smaller model."
            )
        steps.pass_seconds = min(steps.pass_seconds, steps.seconds(hardest[0])) / 2
        print(f"the largest batch does not fit in memory, so batches are cut into passes of {steps.pass_seconds:.0f} s")


def _fits(
    batches: list[Batch], compute_gradient: Callable[[Batch], None], model: torch.nn.Module, device: torch.device
) -> bool:
    kept_free = OPTIMIZER_COPIES * sum(parameter.nbytes for parameter in model.parameters())
    if device.type == "cuda":
        kept_free += int(SPARE_SHARE * torch.cuda.get_device_properties(device).total_memory)
    try:
        _ballast = torch.empty(kept_free, dtype=torch.uint8, device=device)
        for batch in batches:
            compute_gradient(batch)
    except torch.OutOfMemoryError:
        return False
    return True
