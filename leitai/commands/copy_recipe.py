"""`leitai copy`: a recipe in a folder of the user's, to change and run there."""

import shlex
import shutil
from pathlib import Path

from leitai.errors import UserError
from leitai.tree import ROOT

PARTS = ("run.sh", "README.md", "RESULTS.md")


def copy_recipe(name: str, folder: Path) -> int:
    recipes = sorted(script.parent.name for script in ROOT.glob("egs/*/run.sh"))
    if name not in recipes:
        raise UserError(f"there is no recipe '{name}'. The recipes are: {' '.join(recipes)}")
    if taken := [part for part in (*PARTS, "conf") if (folder / part).exists()]:
        raise UserError(f"{folder / taken[0]} exists. Choose another folder.")
    shutil.copytree(ROOT / "egs" / name / "conf", folder / "conf", copy_function=shutil.copyfile)
    for part in PARTS:
        shutil.copyfile(ROOT / "egs" / name / part, folder / part)
    print(f"Run it with: leitai run --recipe {shlex.quote(str(folder.absolute()))}")
    return 0
