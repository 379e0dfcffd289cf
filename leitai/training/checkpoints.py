"""A checkpoint folder: `step-N.pt` to resume from, and `epoch-N.safetensors` to average."""

import io
import os
import pickle
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from torch import Tensor

from leitai.errors import UserError, check_format
from leitai.files import read_json, replacing, write_json
from leitai.training.config import AverageConfig

CHECKPOINT_FORMAT_VERSION = 1
# The older one stands in if the newest is damaged.
STATES_KEPT = 2

Weights = dict[str, Tensor]
History = list[dict[str, float]]  # one entry for each validation: its epoch and figures


def save_weights(path: Path, weights: Weights) -> None:
    packed = {name: tensor.detach().cpu().contiguous().clone() for name, tensor in weights.items()}
    with replacing(path) as temporary:
        temporary.write_bytes(safetensors.torch.save(packed))


def load_weights(path: Path) -> Weights:
    try:
        return safetensors.torch.load(path.read_bytes())
    except safetensors.SafetensorError as error:
        raise UserError(f"{path} is damaged ({error}). Copy it again, or train under a new --tag.") from None


class Checkpoints:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def states(self) -> list[Path]:
        """Newest first."""
        return sorted(self.folder.glob("step-*.pt"), key=lambda path: -int(path.stem.removeprefix("step-")))

    def save_state(self, state: dict[str, Any]) -> None:
        serialized = io.BytesIO()  # on a full disk, torch's own writer raises an error that names no cause
        torch.save({"format_version": CHECKPOINT_FORMAT_VERSION, **state}, serialized)
        with replacing(self.folder / f"step-{state['step']}.pt") as temporary, temporary.open("wb") as file:
            file.write(serialized.getbuffer())
            file.flush()
            os.fsync(file.fileno())
        for path in self.states()[STATES_KEPT:]:
            path.unlink()

    def load_state(self) -> dict[str, Any] | None:
        for leftover in self.folder.glob(".*.tmp"):  # of a run that was killed as it saved
            leftover.unlink(missing_ok=True)
        for path in self.states():
            try:
                state: dict[str, Any] = torch.load(path, map_location="cpu", weights_only=True)
            except (RuntimeError, OSError, EOFError, pickle.UnpicklingError):
                print(f"warning: {path} is damaged and is set aside")
                path.replace(path.with_suffix(".damaged"))
                continue
            check_format(state.get("format_version"), CHECKPOINT_FORMAT_VERSION, path)
            return state
        return None

    def epoch_file(self, epoch: float) -> Path:
        return self.folder / f"epoch-{int(epoch)}.safetensors"

    def epochs_to_average(self, history: History, config: AverageConfig) -> list[int]:
        stored = [entry for entry in history if self.epoch_file(entry["epoch"]).exists()]
        stored.sort(key=lambda entry: entry["loss"] if config.by == "dev_loss" else -entry["epoch"])
        return sorted(int(entry["epoch"]) for entry in stored[: config.count])

    def prune_epochs(self, history: History, config: AverageConfig) -> None:
        for epoch in {int(entry["epoch"]) for entry in history} - set(self.epochs_to_average(history, config)):
            self.epoch_file(epoch).unlink(missing_ok=True)

    def finish(self, outcome: dict[str, Any]) -> None:
        write_json(self.folder / "finished.json", outcome, CHECKPOINT_FORMAT_VERSION)

    def outcome(self) -> dict[str, Any] | None:
        path = self.folder / "finished.json"
        return read_json(path, CHECKPOINT_FORMAT_VERSION) if path.exists() else None

    def averaged(self) -> Weights:
        outcome = self.outcome()
        if outcome is None:
            raise UserError(f"the training in {self.folder} has not finished. Run stage 3.")
        members = [load_weights(self.epoch_file(epoch)) for epoch in outcome["averaged_epochs"]]
        return {
            name: torch.stack([member[name] for member in members]).mean(dim=0) if last.is_floating_point() else last
            for name, last in members[-1].items()
        }
