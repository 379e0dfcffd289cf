"""Stage 3: train, or go on training."""

import sys
from functools import partial
from pathlib import Path

from leitai.arguments import Parser
from leitai.config import read_yaml
from leitai.errors import run_main
from leitai.training.experiment import parse_config, train
from leitai.training.hardware import Hardware
from leitai.training.launching import as_rank, is_launched, launch, node_count


def main() -> None:
    parser = Parser(__doc__)
    parser.add_argument("--ngpu", type=int, help="on each machine; by default, one is used if there is one")
    for name in ("config", "manifests", "features", "checkpoints"):
        parser.add_argument(name, type=Path)
    options = parser.parse_args()
    work = partial(train, options.config, options.manifests, options.features, options.checkpoints, options.ngpu)
    on_gpu = Hardware.choose(options.ngpu).device.type == "cuda"
    compute = parse_config(read_yaml(options.config), options.config).compute
    processes = (options.ngpu or 1) if on_gpu else compute.cpu_processes
    if is_launched():
        as_rank(work, on_gpu)
    elif processes * node_count() > 1:
        launch(["-Pm", "leitai.bin.train", *sys.argv[1:]], processes, options.checkpoints.parent / "log")
    else:
        work()


if __name__ == "__main__":
    run_main(main)
