"""How fast every full-size system trains, beside the same network in plain eager fp32.

Usage: python -m bench.training [--only RECIPE[/SYSTEM]...] [--steps N] [--compile] SCRATCH

Each recipe trains on its corpus in conf/db.sh, or else on its demo's. Without a GPU, batches are cut down.
"""

import re
import subprocess
import time
from collections.abc import Iterator
from contextlib import closing, nullcontext
from pathlib import Path
from typing import NamedTuple

import torch
from torch.nn.attention import SDPBackend, sdpa_kernel

from bench.processes import in_new_process, peak_megabytes
from leitai.arguments import Parser
from leitai.config import Settings, merged, read_yaml
from leitai.errors import UserError, run_main
from leitai.training.choosing import feature_folder
from leitai.training.config import FilterbankConfig
from leitai.training.experiment import build_task, parse_config
from leitai.training.hardware import Hardware
from leitai.training.trainer import Trainer
from leitai.tree import ROOT

# ramc_asr's other networks are as70_asr's.
LEFT_OUT = re.compile(
    r"ramc_asr/(?!baseline).*|iflytek_dialect/(cnn|cnn_tdnn|cnn_tone)"
    r"|.*small.*|.*/(defaults|demo|fine_tune|severity_aware|whisper.*)"
)
PLAIN: Settings = {"train": {"precision": "fp32"}, "compute": {"features_on": "workers"}}
CPU_SECONDS, CPU_ITEMS = 12, 2
TITLES = ("System", "Audio seconds a second", "Memory", "Waiting for data", "Plain fp32", "Its memory", "Ratio")


class Speed(NamedTuple):
    audio_seconds: float
    gigabytes: float
    waiting: float


def systems(only: list[str]) -> Iterator[str]:
    for path in sorted(ROOT.glob("egs/*/conf/*.yaml")):
        name = f"{path.parts[-3]}/{path.stem}"
        if name in only or (not LEFT_OUT.fullmatch(name) and (not only or path.parts[-3] in only)):
            yield name


def prepared(system: str, scratch: Path) -> tuple[Settings, Path, Path]:
    """Stages 0 to 2. Returns the configuration, and the two folders that the trainer reads."""
    recipe, name = system.split("/")
    options = [f"--recipe={recipe}", f"--train-config={name}", f"--tag={name}", f"--work-dir={scratch / recipe}"]
    done = subprocess.run(["bash", ROOT / "run.sh", *options, "--stop-stage=2"], capture_output=True, text=True)
    if done.returncode not in (0, 3):
        raise UserError(done.stderr.partition("error: ")[2].partition("\n")[0] or done.stderr)
    (exp,) = scratch.glob(f"{recipe}/**/exp/{name}")
    (manifests,) = exp.parent.parent.glob("data/*/manifests")
    voices = (exp / "embedding").is_dir()
    settings = read_yaml(exp / ("embedding" * voices) / "config.yaml")
    config, data = parse_config(settings, system), manifests.parent
    if not isinstance(config, FilterbankConfig):
        return settings, manifests, data / "audio"
    items = exp / "tokens" if config.task == "recognition" else manifests / ("utterances" * voices)
    return settings, items, feature_folder(config, data, "embedding_" * voices)


def speed(settings: Settings, items: Path, features: Path, steps: int, plain: bool) -> Speed:
    """As many steps again come first, and are not timed."""
    hardware = Hardware.choose(None)
    on_gpu, changes = hardware.device.type == "cuda", {"epochs": 2 * steps}
    if not on_gpu:
        changes |= {"batch_items": CPU_ITEMS} if settings["train"]["batch_items"] else {"batch_seconds": CPU_SECONDS}
    config = parse_config(merged(settings, {"train": changes, "pretrain": None}), "the benchmark")
    torch.set_num_threads(hardware.threads)
    trainer = Trainer(build_task(config, items, features), config, hardware, items / "unused", items / "unused")
    for optimizer in trainer.optimizers.values() if plain else ():
        for group in (group for part in optimizer.parts for group in part.param_groups if "fused" in group):
            group["fused"] = False
    heard = waited = computed = 0.0
    with sdpa_kernel(SDPBackend.MATH) if plain else nullcontext(), closing(trainer.steps.load(0, hardware)) as loader:
        trainer.fit_memory()
        if on_gpu:
            torch.cuda.reset_peak_memory_stats()
        for step, (_, groups) in zip(range(2 * steps), trainer.steps.requests(0), strict=False):
            started, passes, loaded = time.perf_counter(), next(loader), time.perf_counter()
            trainer.train_step(passes)  # it reads the loss, and so waits for the GPU
            trainer.step += 1
            if step >= steps:
                heard += sum(trainer.steps.lengths[members].sum() for members in groups)
                waited, computed = waited + loaded - started, computed + time.perf_counter() - loaded
    gigabytes = torch.cuda.max_memory_allocated() / 1e9 if on_gpu else peak_megabytes() / 1e3
    return Speed(heard / (waited + computed), gigabytes, waited / (waited + computed))


def row(system: str, scratch: Path, steps: int, compiled: bool) -> list[str]:
    settings, *folders = prepared(system, scratch)
    own = merged(settings, {"compute": {"features_on": "device", "compile": compiled}})
    ours = in_new_process(speed, own, *folders, steps, False)
    plain = in_new_process(speed, merged(settings, PLAIN), *folders, steps, True)
    figures = [f"{ours.audio_seconds:,.1f}", f"{ours.gigabytes:.1f} GB", f"{ours.waiting:.0%}"]
    ratio = ours.audio_seconds / plain.audio_seconds
    return [*figures, f"{plain.audio_seconds:,.1f}", f"{plain.gigabytes:.1f} GB", f"{ratio:.2f}"]


def main() -> int:
    parser = Parser(__doc__)
    parser.add_argument("--only", nargs="+", default=[], metavar="RECIPE[/SYSTEM]")
    parser.add_argument("--steps", type=int, default=30 if torch.cuda.is_available() else 2)
    parser.add_argument("--compile", action="store_true", help="turn compute.compile on")
    parser.add_argument("scratch", type=Path)
    options = parser.parse_args()
    print(f"On {Hardware.choose(None)}, with torch {torch.__version__}.\n")
    print(f"| {' | '.join(TITLES)} |\n{'|---' * len(TITLES)}|")
    failed = False
    for system in systems(options.only):
        try:
            cells = row(system, options.scratch.resolve(), options.steps, options.compile)
        except (UserError, torch.OutOfMemoryError) as error:
            cells, failed = [f"not run: {str(error).splitlines()[0]}"], True
        print(f"| `{system}` | {' | '.join(cells)} |")
    return failed


if __name__ == "__main__":
    run_main(main)
