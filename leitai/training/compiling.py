"""torch.compile, block by block. Equal blocks share their kernels, so a deep network compiles as fast as one block."""

from torch import nn

LISTS = (nn.ModuleList, nn.ModuleDict)


def compile_blocks(model: nn.Module) -> None:
    """In place, so the weights keep their names. A block is a part with layers of its own and no list of parts."""
    for part in model.children():
        if any(isinstance(inner, LISTS) for inner in part.modules()):
            compile_blocks(part)
        elif next(part.children(), None) is not None:
            part.compile(dynamic=True)
