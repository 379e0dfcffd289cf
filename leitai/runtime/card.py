"""`model.json`: what a model folder holds, and what it was made from."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ..errors import UserError
from ..files import read_json, write_json

MODEL_FORMAT_VERSION = 1
CARD_FILE = "model.json"
WENET_CONFIG = "train.yaml"


def model_folder(path: Path) -> Path:
    """An experiment's folder stands for the model inside it."""
    return path / "model" if (path / "model" / CARD_FILE).is_file() else path


def is_wenet_folder(folder: Path) -> bool:
    its_files = (WENET_CONFIG, "final.pt", "final.zip")
    return not (folder / CARD_FILE).is_file() and any((folder / name).is_file() for name in its_files)


def member_folder(folder: Path, index: int) -> Path:
    return folder / f"member{index + 1}"


def read_card(folder: Path) -> dict[str, Any]:
    if not (folder / CARD_FILE).is_file():
        raise UserError(f"{folder} is not a model folder: it has no {CARD_FILE}. Stage 4 makes one, exp/<tag>/model.")
    return read_json(folder / CARD_FILE, MODEL_FORMAT_VERSION)


def task_of(folder: Path) -> str:
    return "recognition" if is_wenet_folder(folder) else str(read_card(folder).get("task")).removeprefix("token_")


@contextmanager
def opening(folder: Path) -> Iterator[None]:
    """Around code that takes a card at its word."""
    try:
        yield
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        raise UserError(f"{folder} is damaged, or leitai did not write it ({error!r}). Copy it again.") from None


def copy_model(folder: Path, target: Path, left_out: Sequence[str] = ()) -> None:
    """A link in a stranger's folder could otherwise put any file of the user's into a submission."""
    for path in folder.rglob("*"):
        if path.is_symlink() and (path.is_dir() or not path.resolve().is_relative_to(folder.resolve())):
            raise UserError(f"{path} is a link to {path.resolve()}. If that is meant, use a copy made with cp -rL.")
    shutil.copytree(folder, target, ignore=shutil.ignore_patterns(*left_out), dirs_exist_ok=True)


def write_card(folder: Path, card: dict[str, Any]) -> None:
    write_json(folder / CARD_FILE, card, MODEL_FORMAT_VERSION)
