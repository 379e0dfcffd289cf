"""`leitai doctor`: what would stop a long run, found before it starts."""

import os
import shutil
import subprocess
import sys
import tempfile
from argparse import Namespace
from collections.abc import Iterator
from importlib import metadata, util
from pathlib import Path
from typing import NamedTuple

from leitai.tree import IS_INSTALLED, ROOT, install_command

OK, NOTE, PROBLEM = "ok", "note", "PROBLEM"
NEEDED = ("torch", "lhotse", "onnx", "onnxruntime", "av", "soundfile", "soxr", "pydantic", "tensorboard")
OPTIONAL = {
    "transformers": f"for Whisper: {install_command('transformers')}",
    "pesq": f"for restoration's PESQ: {install_command('pesq')}",
    "k2": "to train a transducer: docs/recognition.md says how to get it",
    "kaldifeat": f"another source of the same filterbanks: bash {ROOT / 'utils' / 'install_kaldifeat.sh'}",
}
GB = 1e9
FILES_TRIED = 20
# Filterbanks and samples at 16 kHz, and room for one full-size experiment's checkpoints and exports.
STORED_PER_HOUR, EXPERIMENT_BYTES = 0.175 * GB, 5 * GB
LEAST_SHARED_MEMORY = 1 * GB


class Finding(NamedTuple):
    level: str
    text: str


def doctor(options: Namespace) -> int:
    found = list(packages())
    if not any(level == PROBLEM for level, _ in found):
        found += gpus()
        hours = 0.0
        for recipe, corpus in corpora(options.recipe, options.corpus).items():
            findings, own_hours = corpus_findings(recipe, corpus, options.pcm_format)
            found, hours = found + findings, hours + own_hours
        found += [*disks(options.work_dir or (Path.cwd() if IS_INSTALLED else ROOT / "egs"), hours), *launcher()]
    for level, text in found:
        print(f"{level:8} {text}")
    return int(any(level == PROBLEM for level, _ in found))


def packages() -> Iterator[Finding]:
    if absent := [name for name in NEEDED if not util.find_spec(name)]:
        yield Finding(PROBLEM, f"{sys.executable} lacks {', '.join(absent)}. Run: bash utils/setup.sh")
        return
    versions = ", ".join(f"{name} {metadata.version(name)}" for name in ("torch", "lhotse", "onnxruntime"))
    yield Finding(OK, f"Python {sys.version.split()[0]}, {versions}")
    for name, use in OPTIONAL.items():
        if not util.find_spec(name):
            yield Finding(NOTE, f"{name} is not installed. It is {use}")
        elif reason := _why_not_importable(name):
            yield Finding(PROBLEM, f"{name} does not load ({reason}). It is {use}")
        else:
            yield Finding(OK, name)
    if util.find_spec("torchaudio") and (reason := _why_not_importable("torchaudio")):
        yield Finding(PROBLEM, f"torchaudio does not load ({reason}), which breaks lhotse. Uninstall it.")


def _why_not_importable(name: str) -> str:
    """In another process, since a build for another torch may crash."""
    done = subprocess.run([sys.executable, "-Pc", f"import {name}"], capture_output=True, text=True)
    return (done.stderr.strip().splitlines() or ["it crashed"])[-1] if done.returncode else ""


def gpus() -> Iterator[Finding]:
    import torch

    if not torch.cuda.is_available():
        listing = subprocess.run(["nvidia-smi", "-L"], capture_output=True) if shutil.which("nvidia-smi") else None
        if not (listing and b"GPU" in listing.stdout):
            yield Finding(NOTE, "no GPU: training on this machine uses the CPU")
        elif not torch.version.cuda:
            yield Finding(PROBLEM, f"there is a GPU, but torch {torch.__version__} has no CUDA. Install a CUDA build.")
        else:
            yield Finding(PROBLEM, "there is a GPU that torch cannot use. Check CUDA_VISIBLE_DEVICES, and the driver.")
    for index in range(torch.cuda.device_count() * torch.cuda.is_available()):
        name = f"GPU {index}, {torch.cuda.get_device_name(index)}"
        try:
            torch.ones(8, 8, device=f"cuda:{index}").matrix_power(2).sum().item()
            free, total = torch.cuda.mem_get_info(index)
        except RuntimeError as error:
            yield Finding(PROBLEM, f"{name}, does not compute: {str(error).splitlines()[0]}")
            continue
        yield Finding(OK if free > 0.8 * total else NOTE, f"{name}: {free / GB:.0f} of {total / GB:.0f} GB are free")


def corpora(recipe: str | None, corpus: Path | None) -> dict[str, Path]:
    """Those that were named, or else those of conf/db.sh."""
    from leitai.errors import UserError

    recipes = sorted(script.parent.name for script in ROOT.glob("egs/*/run.sh"))
    if (recipe or corpus) and recipe not in recipes:
        raise UserError(f"--recipe must be one of: {', '.join(recipes)}")
    if recipe and corpus:
        return {recipe: corpus.absolute()}
    values = _shell_values("conf/db.sh", [name.upper() for name in recipes])
    return {name: ROOT / path for name, path in zip(recipes, values, strict=True) if path and recipe in (None, name)}


def _shell_values(file: str, names: list[str]) -> list[str]:
    script = '. "$1/path.sh" && . "$1/$2" && for name in "${@:3}"; do printf "%s\\0" "${!name:-}"; done'
    done = subprocess.run(["bash", "-c", script, "bash", ROOT, file, *names], stdout=subprocess.PIPE)
    return [*os.fsdecode(done.stdout).split("\0"), *[""] * len(names)][: len(names)]


def corpus_findings(recipe: str, corpus: Path, pcm_format: str | None) -> tuple[list[Finding], float]:
    """Whether stage 0 knows the layout and some of the audio decodes, and about how many hours there are."""
    from leitai.audio import DEFAULT_PCM_FORMAT, AudioSource, find_files, only_audio, read_audio
    from leitai.errors import UserError, some_of

    with tempfile.TemporaryDirectory() as scratch:
        stage_0 = [f"--recipe={recipe}", f"--corpus={corpus}", "--stop-stage=0", f"--work-dir={scratch}"]
        done = subprocess.run(["bash", ROOT / "run.sh", *stage_0], capture_output=True, text=True)
    if done.returncode:
        said = done.stderr.partition("error: ")[2].partition("\nStage 0")[0].strip() or done.stderr.strip()
        return [Finding(PROBLEM, f"{recipe}: {said}")], 0.0

    files = only_audio(find_files(corpus)) if corpus.is_dir() else []
    if not files:
        return [Finding(NOTE, f"{recipe}: {corpus} lists its audio, which --stop-stage 1 checks")], 0.0
    tried, seconds, bad = files[:: -(-len(files) // FILES_TRIED)], [], []
    for file in tried:
        try:
            audio, rate = read_audio(AudioSource(str(file), pcm_format=pcm_format or DEFAULT_PCM_FORMAT))
            seconds.append(audio.shape[1] / rate)
        except UserError as error:
            bad.append(str(error))
    hours = sum(seconds) / max(len(seconds), 1) * len(files) / 3600
    found = [Finding(OK, f"{recipe}: {corpus} has {len(files):,} audio files, about {hours:,.1f} hours")]
    unusable = f"{recipe}: {len(bad)} of {len(tried)} files that were tried are unusable: {some_of(bad, 2)}"
    return found + [Finding(PROBLEM, unusable)] * bool(bad), hours


def disks(work_dir: Path, hours: float) -> Iterator[Finding]:
    folder = next(each for each in (work_dir.absolute(), *work_dir.absolute().parents) if each.exists())
    free, needed = shutil.disk_usage(folder).free, hours * STORED_PER_HOUR + EXPERIMENT_BYTES
    if not (folder.is_dir() and os.access(folder, os.W_OK)):
        yield Finding(PROBLEM, f"{folder} cannot be written to. Choose another --work-dir.")
    room = f"{folder} has {free / GB:,.0f} GB free, and a full-size run needs about {needed / GB:,.0f}"
    yield Finding(OK, room) if free > needed else Finding(PROBLEM, f"{room}. Free some, or choose another --work-dir.")
    if Path("/dev/shm").is_dir() and (shared := shutil.disk_usage("/dev/shm").free) < LEAST_SHARED_MEMORY:
        cure = "which the processes that make large batches may exhaust. In Docker, raise --shm-size."
        yield Finding(NOTE, f"/dev/shm has {shared / GB:.2f} GB free, {cure}")


def launcher() -> Iterator[Finding]:
    commands = " ".join(_shell_values("conf/cmd.sh", ["cpu_cmd", "train_cmd"]))
    if not commands.strip():
        yield Finding(PROBLEM, "conf/cmd.sh sets no launcher")
    elif "slurm.py" in commands and not shutil.which("sbatch"):
        yield Finding(PROBLEM, "conf/cmd.sh chooses Slurm, and this machine has no sbatch")
    else:
        yield Finding(OK, f"jobs run {'through Slurm' if 'slurm.py' in commands else 'on this machine'}")
