"""Tasks, chosen by package name: `task: classification`."""

import importlib
import pkgutil
from pathlib import Path
from typing import Any, Protocol, cast

from leitai.errors import UserError, nearest


class TaskModule(Protocol):
    """The `task` module of a task's package."""

    Config: Any  # a subclass of ExperimentConfig

    def build(self, config: Any, manifests: Path, features: Path) -> Any:
        """A `leitai.training.task.Task`."""

    def finalize(self, task: Any, folder: Path, about: dict[str, Any]) -> None:
        """Tune the trained task on dev and write its model folder, whose card includes `about`."""


def task_module(name: object) -> TaskModule:
    names = [module.name for module in pkgutil.iter_modules(__path__)]
    if name not in names:
        raise UserError(f"task is '{name}', not one of {', '.join(names)}. {nearest(str(name), names)}")
    return cast(TaskModule, importlib.import_module(f"{__name__}.{name}.task"))
