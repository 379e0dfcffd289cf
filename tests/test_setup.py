import os
import shutil
import sys
import venv

from tests.helpers import ROOT, run


def test_an_environment_with_torch_is_used_and_left_alone(tmp_path):
    checkout, theirs = tmp_path / "checkout", tmp_path / "theirs"
    shutil.copytree(ROOT / "utils", checkout / "utils")
    for name in ("path.sh", "pyproject.toml"):
        shutil.copy(ROOT / name, checkout)
    venv.create(theirs, symlinks=True)
    (next(theirs.glob("lib/*/site-packages")) / "packages.pth").write_text("\n".join(sys.path))
    before = set(theirs.rglob("*"))

    script = 'bash utils/setup.sh && . ./path.sh && python3 -c "import sys; print(sys.prefix)"'
    done = run("bash", "-c", script, cwd=checkout, env={"PATH": f"{theirs / 'bin'}:{os.defpath}"})
    assert done.stdout == f"{theirs}\n"
    assert set(theirs.rglob("*")) == before and not (checkout / ".venv").exists()
