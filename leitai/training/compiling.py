"""torch.compile, block by block. Equal blocks share their kernels, so a deep network compiles as fast as one block."""

from collections.abc import Iterator

import torch
from torch import nn

LISTS = (nn.ModuleList, nn.ModuleDict)


def compile_blocks(model: nn.Module) -> None:
    """In place, so the weights keep their names. A block that the compiler fails on runs as it is, with a warning."""
    torch._dynamo.config.suppress_errors = True
    for layer in model.modules():
        # They have kernels of their own, and with them inside, a block would be compiled anew for each length.
        if isinstance(layer, nn.Conv1d | nn.Conv2d):
            layer.forward = torch.compiler.disable(layer.forward)  # type: ignore[method-assign]
    for block in _blocks(model):
        block.compile(dynamic=True)


def _blocks(module: nn.Module) -> Iterator[nn.Module]:
    """The parts with layers of their own and no list of parts."""
    for part in module.children():
        if any(isinstance(inner, LISTS) for inner in part.modules()):
            yield from _blocks(part)
        elif next(part.children(), None) is not None:
            yield part
