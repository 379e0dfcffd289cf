"""A model with the code that runs it, for a judge who has neither leitai nor torch."""

import shutil
from collections.abc import Iterable
from importlib import metadata
from pathlib import Path

import leitai
from leitai.files import write_lines

LIBRARY = Path(leitai.__file__).parent
ENGINE_FILES = ("__init__.py", "errors.py", "files.py", "runtime/*.py")


def bundle_model(model: Path, folder: Path, requirements: Iterable[str]) -> None:
    shutil.copytree(model, folder / "model", ignore=shutil.ignore_patterns("*.safetensors", "config.yaml"))
    (folder / "engine" / "runtime").mkdir(parents=True)
    for file in (file for pattern in ENGINE_FILES for file in LIBRARY.glob(pattern)):
        shutil.copy(file, folder / "engine" / file.relative_to(LIBRARY))
    write_lines(folder / "requirements.txt", (f"{name}=={metadata.version(name)}" for name in requirements))
