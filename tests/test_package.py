"""The wheel, installed outside the checkout, and a recipe in a folder of the user's."""

import json
import os
import site
import sys
import venv
import zipfile
from types import SimpleNamespace

import pytest

from tests.helpers import ROOT, TINY_SYSTEM, results, run


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """A new environment with the wheel in it. It borrows the dependencies, and is not activated."""
    folder = tmp_path_factory.mktemp("installed")
    run(sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder, cwd=ROOT)
    (wheel,) = folder.glob("*.whl")
    venv.create(folder / "env", symlinks=True)
    (packages,) = folder.glob("env/lib/*/site-packages")
    environment = {"PATH": os.defpath, "HOME": str(folder), "OMP_NUM_THREADS": "1"}
    python = folder / "env" / "bin" / "python"
    run(sys.executable, "-m", "pip", "--python", python, "install", "--no-deps", "--no-index", wheel, env=environment)
    borrowed = [path for path in sys.path if path in site.getsitepackages() or "/.deps/" in path]
    (packages / "borrowed.pth").write_text("\n".join(borrowed))

    def leitai(*arguments, **settings):
        return run(python.with_name("leitai"), *arguments, env=environment, **settings)

    return SimpleNamespace(leitai=leitai, packages=packages, wheel=wheel)


def files_in(folder):
    return {path for path in folder.rglob("*") if "__pycache__" not in path.parts}


def test_the_wheel_holds_every_recipe_and_adds_one_name(installed):
    names = set(zipfile.ZipFile(installed.wheel).namelist())
    assert {name.split("/")[0].partition("-")[0] for name in names} == {"leitai"}
    for pattern in (
        "egs/*/run.sh",
        "egs/*/conf/**/*.yaml",
        "conf/**/*.*",
        "steps/*.sh",
        "local/iflytek/inference/[Di]*",
    ):
        assert {f"leitai/recipes/{path.relative_to(ROOT)}" for path in ROOT.glob(pattern)} <= names
    assert "leitai/py.typed" in names and not any("/exp/" in name or "/demo/" in name for name in names)


def test_an_installed_leitai_runs_a_recipe_and_applies_its_model(installed, corpus, tmp_path):
    (tmp_path / "tiny.yaml").write_text(TINY_SYSTEM)
    before = files_in(installed.packages)
    options = ["run", "--recipe", "iflytek_dialect", "--corpus", "corpus", "--train-config", "tiny.yaml", "--nj", 1]
    assert (
        "\n  leitai run --recipe iflytek_dialect"
        in installed.leitai(*options, "--stage=2", cwd=tmp_path, ok=False).stderr
    )
    installed.leitai(*options, cwd=tmp_path)
    exp = tmp_path / "iflytek_dialect" / "exp" / "corpus_tiny"
    assert results(exp)["sets"]["test"]["accuracy"] == 100 and "Published" in (exp / "report.html").read_text()
    assert (
        json.loads(installed.leitai("apply", exp, corpus.folder / "audio/mid1-0.wav", "--json").stdout)["label"]
        == "mid"
    )
    assert files_in(installed.packages) == before


def test_a_copied_recipe_runs_in_its_own_folder_with_its_changes(installed, tmp_path):
    mine = tmp_path / "home"  # not to be taken for a variable of conf/db.sh
    installed.leitai("copy", "as70_asr", mine)
    assert "exists" in installed.leitai("copy", "as70_asr", mine, ok=False).stderr
    with (mine / "conf" / "demo.yaml").open("a") as settings:
        settings.write("description: Ours\n")
    with (mine / "run.sh").open("a") as script:
        script.write('echo "our own last line"\n')
    assert "our own last line" in installed.leitai("run", "--recipe", ".", "--stop-stage", 2, cwd=mine).stdout
    assert "description: Ours" in (mine / "demo/exp/demo/config.yaml").read_text()
    assert "features" in (mine / "recognition.sh").read_text()
    assert "there is no recipe" in installed.leitai("run", "--recipe", tmp_path / "as70_asr", ok=False).stderr
