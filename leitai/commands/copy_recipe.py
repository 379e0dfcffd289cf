"""`leitai copy`: a recipe in a folder of the user's, to change and run there."""

import re
import shlex
import shutil
from pathlib import Path

from leitai.errors import UserError
from leitai.files import write_text
from leitai.tree import ROOT

PARTS = ("run.sh", "recognition.sh", "RESULTS.md", "conf")
SOURCE_LINE = re.compile(r'^\. ".*BASH_SOURCE.*/(recipe|recognition)\.sh"$', re.MULTILINE)


def copy_recipe(name: str, folder: Path) -> int:
    recipes = sorted(script.parent.name for script in ROOT.glob("egs/*/run.sh"))
    if name not in recipes:
        raise UserError(f"there is no recipe '{name}'. The recipes are: {' '.join(recipes)}")
    if taken := [part for part in PARTS if (folder / part).exists()]:
        raise UserError(f"{folder / taken[0]} exists. Choose another folder.")
    shutil.copytree(ROOT / "egs" / name / "conf", folder / "conf", copy_function=shutil.copyfile)
    shutil.copyfile(ROOT / "egs" / name / "RESULTS.md", folder / "RESULTS.md")
    script = _relocated(ROOT / "egs" / name / "run.sh").replace(f"bash egs/{name}/run.sh", "bash run.sh")
    write_text(folder / "run.sh", script)
    if "recognition.sh" in script:  # it holds those recipes' steps
        write_text(folder / "recognition.sh", _relocated(ROOT / "utils" / "recognition.sh"))
    print(f"Run it with: leitai run --recipe {shlex.quote(str(folder.absolute()))}")
    return 0


def _relocated(script: Path) -> str:
    lines = {
        "recipe": f'leitai_tree=${{LEITAI_TREE:-{shlex.quote(str(ROOT))}}}\n. "$leitai_tree/utils/recipe.sh"',
        "recognition": '. "$(dirname "${BASH_SOURCE[0]}")/recognition.sh"',
    }
    return SOURCE_LINE.sub(lambda match: lines[match[1]], script.read_text(encoding="utf-8"))
