"""Where run.sh and the recipes are: around the package in a checkout, and inside it once installed from a wheel."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent
IS_INSTALLED = (_PACKAGE / "recipes" / "run.sh").is_file()
ROOT = _PACKAGE / "recipes" if IS_INSTALLED else _PACKAGE.parent


def install_command(extra: str) -> str:
    return f"pip install {extra}" if IS_INSTALLED else f"bash utils/setup.sh --extra {extra}"
