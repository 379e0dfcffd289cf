"""A model with the code that runs it and the words that describe it, for a judge who has neither leitai nor torch."""

import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Sequence
from importlib import metadata
from pathlib import Path
from typing import Any

import numpy as np
import soundfile

import leitai
from leitai.errors import UserError, some_of
from leitai.files import write_lines
from leitai.runtime.card import copy_model

LIBRARY = Path(leitai.__file__).parent
ENGINE_FILES = ("__init__.py", "errors.py", "files.py", "runtime/*.py")


def check_complete(made: int, lost: Sequence[str]) -> None:
    """`lost` are the submitted set's inputs whose audio is unusable."""
    if not made:
        raise UserError(f"there is nothing to submit, since no input is usable: {some_of(lost)}. Mend those files.")
    if lost:
        print(f"warning: the submission lacks {len(lost)} output(s), whose input is unusable: {some_of(lost)}")


def bundle_model(model: Path, folder: Path, requirements: Iterable[str]) -> None:
    copy_model(model, folder / "model", left_out=["*.safetensors", "config.yaml"])
    (folder / "engine" / "runtime").mkdir(parents=True)
    for file in (file for pattern in ENGINE_FILES for file in LIBRARY.glob(pattern)):
        shutil.copy(file, folder / "engine" / file.relative_to(LIBRARY))
    write_lines(folder / "requirements.txt", (f"{name}=={metadata.version(name)}" for name in requirements))


def try_program(script: Path, inputs: dict[Path, Path], outputs: Path, expected: Iterable[Path]) -> str:
    """Given the `inputs` under these names, it must write the `expected` audio as in `outputs`. Returns a sentence."""
    with tempfile.TemporaryDirectory() as scratch:
        given, made = Path(scratch, "inputs"), Path(scratch, "outputs")
        for name, file in inputs.items():
            (given / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(file, given / name)
        done = subprocess.run([sys.executable, "-B", script, given, made], capture_output=True, text=True)
        if done.returncode:
            raise UserError(f"the submitted program failed:\n{done.stderr}")
        for name in expected:
            if not np.allclose(soundfile.read(made / name)[0], soundfile.read(outputs / name)[0], atol=1e-3):
                raise UserError(f"the submitted program does not write {name} as stage 5 did")
    return (
        f"`python {script.name} INPUTS OUTPUTS` was run on {len(inputs)} of the inputs, and reproduced their outputs."
    )


def describe_data(card: dict[str, Any]) -> str:
    data = card["data"]
    sets = [f"{name}: {own['utterances']:,} files, {own['hours']:.2f} hours" for name, own in data["sets"].items()]
    return verbatim([f"Corpus: {data['name']}", *sets, f"Other data: {', '.join(card['outside_data']) or 'none'}"])


def verbatim(paragraphs: list[str]) -> str:
    """Indented, so that Markdown reads no name in it as mark-up."""
    return "\n".join(f"    {line}" for paragraph in paragraphs for line in paragraph.splitlines())
