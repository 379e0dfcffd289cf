"""The dialect recipe, through run.sh as a user runs it."""

import importlib.util
import json
import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
import tarfile
import time
from pathlib import Path

import pytest

from leitai.data.summary import DATA_FORMAT_VERSION
from leitai.files import write_json
from leitai.training.choosing import default_config
from tests.helpers import (
    CONF,
    ENVIRONMENT,
    ROOT,
    TINY_SYSTEM,
    beep_corpus,
    leitai,
    recipe,
    results,
    run,
    steps,
    write_table,
)


def snapshot(folder):
    return {path: path.stat().st_mtime_ns for path in folder.rglob("*")}


@pytest.fixture(scope="module")
def demo(demos):
    return demos["iflytek_dialect"]


@pytest.fixture
def own(corpus, tmp_path):
    """Options for a user's table and a user's system."""
    (tmp_path / "tiny.yaml").write_text(TINY_SYSTEM)
    return ["--corpus", corpus.folder, "--work-dir", tmp_path / "work", "--train-config", tmp_path / "tiny.yaml"]


def test_the_demo_runs_every_stage_and_is_well_above_chance(demo):
    assert sorted(set(steps(demo.first, "done"))) == list("01234567")
    assert "chose conf/demo.yaml" in demo.first.output and "figures are not results" in demo.first.stdout
    found = results(demo.exp)
    assert list(found["sets"]) == ["dev", "dev_long", "dev_short"]
    assert found["sets"]["dev"]["accuracy"] > 50 and found["sets"]["dev"]["cavg"] < 0.3
    assert (found["format_version"], found["outside_data"], found["data"]["demo"]) == (1, [], True)
    answers = [demo.exp / "decode" / "dev" / name for name in ("ref.txt", "hyp.txt")]
    assert (
        json.loads(leitai("score", "accuracy", *answers, "--json").stdout)["accuracy"]
        == found["sets"]["dev"]["accuracy"]
    )
    assert list((demo.exp / "tensorboard").glob("events.*"))


def test_a_second_run_skips_everything(demo):
    second = run("bash", ROOT / "egs" / "iflytek_dialect" / "run.sh", "--work-dir", demo.work, "--nj", "3")
    assert steps(second, "skipped") == steps(demo.first, "done") and not steps(second, "running")


def test_stage_reruns_from_there_with_the_same_scores(demo):
    before = results(demo.exp)
    done = recipe("--work-dir", demo.work, "--stage", "5", "--stop_stage=6", "--nj", "1")
    assert steps(done, "done") == ["5", "6", "6"] and results(demo.exp) == before


def test_another_configuration_needs_another_tag(demo):
    before = snapshot(demo.exp / "checkpoints"), (demo.exp / "config.yaml").read_text()
    assert "Choose a new --tag" in recipe("--work-dir", demo.work, "--set", "train.seed=1", ok=False).stderr
    assert before == (snapshot(demo.exp / "checkpoints"), (demo.exp / "config.yaml").read_text())


def test_the_submission_runs_alone_and_ignores_paths(demo, tmp_path):
    with tarfile.open(demo.exp / "submission" / "inference.tar") as tar:
        assert {name.split("/")[0] for name in tar.getnames()} == {"inference"}
    run("tar", "-xf", demo.exp / "submission" / "inference.tar", "-C", tmp_path)

    # A Python that has NumPy and onnxruntime, and nothing else.
    (tmp_path / "packages").mkdir()
    for name in ("numpy", "onnxruntime"):
        package = Path(importlib.util.find_spec(name).origin).parent
        for part in package.parent.glob(f"{name}*"):
            (tmp_path / "packages" / part.name).symlink_to(part)
    python = tmp_path / "python"
    python.write_text(f'#!/bin/sh\nexec {shlex.quote(sys.executable)} -S "$@"\n')
    python.chmod(0o755)
    bare = {"PATH": os.defpath, "PYTHON": str(python), "PYTHONPATH": str(tmp_path / "packages")}
    assert subprocess.run([python, "-c", "import leitai"], env=bare, cwd=tmp_path, capture_output=True).returncode

    decoded = dict(line.split("\t") for line in (demo.exp / "decode" / "dev" / "hyp.txt").read_text().splitlines())
    folder, expected, truth = tmp_path / "dataset" / "kejia" / "dev" / "speaker36" / "long", [], []
    folder.mkdir(parents=True)
    for index, file in enumerate(sorted(demo.corpus.glob("*/dev/*/*/*.pcm"))):
        name = f"kejia_test_speaker36_{index:03}.pcm"
        shutil.copy(file, folder / name)
        expected.append(f"{name}\t{decoded[file.stem]}\n")
        truth.append(f"{name}\t{file.parts[-5]}\n")
    (folder / "zero.pcm").touch()
    places = {"DATASET_DIR": str(tmp_path / "dataset"), "RESULT_DIR": str(tmp_path / "new" / "result")}
    assert "zero.pcm" in run(tmp_path / "inference" / "inference.sh", env=bare | places, cwd="/").stderr
    answers = tmp_path / "new" / "result" / "result.txt"
    *lines, last = answers.read_bytes().decode().splitlines(keepends=True)
    assert lines == expected and last.startswith("zero.pcm\t")

    (tmp_path / "truth").write_text("".join(truth))
    scored = json.loads(leitai("score", "accuracy", tmp_path / "truth", answers, "--json").stdout)
    assert scored["accuracy"] == results(demo.exp)["sets"]["dev"]["accuracy"]
    description = (demo.exp / "submission" / "system_description.md").read_text()
    assert re.search(rf"train +480 .*\n +dev +144 +0 +{scored['accuracy']:.2f}", description)


def test_outside_data_is_marked_and_kept_out_of_a_submission(demo, corpus):
    noise = ["--set", "augment.noise.probability=1", "--set", f"augment.noise.corpus={corpus.folder}"]
    done = recipe("--work-dir", demo.work, "--tag", "noisy", "--set", "train.epochs=1", *noise, ok=False)
    assert "the challenge allows only its own data" in done.stderr
    assert results(demo.exp.with_name("noisy"))["outside_data"] == [str(corpus.folder)]
    assert not (demo.exp.with_name("noisy") / "submission").exists()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--corpus", "/no/such/place"], "/no/such/place does not exist. Correct --corpus"),
        (["--stop-stag", "1"], "The nearest is --stop-stage"),
        (["--stage", "9"], "the stages are 0 to 7"),
        (["--tag", "../up"], "a tag names one folder"),
        (["--recipe", "iflytek"], "The recipes are: as70_asr"),
        (["--recip", "x"], "The nearest is --recipe"),
        (["--corpus", ""], "--corpus is empty"),
        (["--corpus", "my", "data"], "goes in quotes"),
        (["--corpus", "."], "outputs would go into the corpus"),
    ],
)
def test_mistakes_stop_before_anything_is_written(tmp_path, options, message):
    assert message in recipe("--work-dir", "work", *options, cwd=tmp_path, ok=False).stderr
    assert not list(tmp_path.iterdir())


def test_a_kaldi_directory_in_the_work_dirs_data_is_not_written_into(tmp_path):
    (tmp_path / "data" / "train").mkdir(parents=True)
    done = recipe("--work-dir", ".", "--corpus", "data/train", cwd=tmp_path, ok=False)
    assert "outputs would go into the corpus" in done.stderr and not list((tmp_path / "data" / "train").iterdir())


def test_a_late_stage_gives_the_command_that_is_needed_first(own):
    cure = recipe(*own, "--stage", "1", "--stop-stage", "1", ok=False).stderr.splitlines()[-1]
    assert cure.endswith("--stop-stage 1 --stage 0")
    assert steps(run("bash", "-c", cure), "done") == ["0", "1"]


def test_a_bad_file_counts_as_an_error_until_it_is_mended(own, corpus, tmp_path):
    exp, file = tmp_path / "work" / "exp" / "corpus_tiny", corpus.folder / "audio" / "low1-0.wav"
    whole = file.read_bytes()
    file.write_bytes(whole[:999])
    own[1], before = corpus.table, snapshot(corpus.folder)
    done = recipe(*own, "--stop-stage", "6", ok=False)
    assert "low1-0.wav is truncated" in done.stdout and "1 item(s) could not be used" in done.stderr
    assert [results(exp)["sets"]["test"][name] for name in ("n", "correct", "missing")] == [9, 8, 1]
    assert snapshot(corpus.folder) == before

    file.write_bytes(whole)
    done = recipe(*own, "--stop-stage", "6")
    assert f"since {file} changed" in done.stdout and "finished already" in done.stdout
    assert results(exp)["sets"]["test"]["accuracy"] == 100

    manifests = snapshot(tmp_path / "work" / "data" / "corpus" / "manifests")
    write_table(corpus.table, [*corpus.rows, corpus.rows[0]])
    assert "is repeated" in recipe(*own, ok=False).stdout
    assert manifests == snapshot(tmp_path / "work" / "data" / "corpus" / "manifests")


def test_a_killed_run_resumes_to_the_same_weights_and_a_second_run_is_kept_out(own, tmp_path):
    options, exp = [*own, "--set", "train.epochs=150", "--stop-stage", "4"], tmp_path / "work" / "exp"
    recipe(*options, "--tag", "whole")
    command = ["bash", ROOT / "run.sh", "--recipe", "iflytek_dialect", *options, "--tag", "killed"]
    process = subprocess.Popen(command, env=ENVIRONMENT, stdout=subprocess.DEVNULL, start_new_session=True)
    try:
        while not list((exp / "killed" / "checkpoints").glob("step-*.pt")):
            assert process.poll() is None
            time.sleep(0.01)
        os.killpg(process.pid, signal.SIGSTOP)
        assert "another run is using" in run(*command, ok=False).stderr
    finally:
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()
    assert "resuming after step" in run(*command).stdout
    assert len({(exp / tag / "model" / "model.safetensors").read_bytes() for tag in ("whole", "killed")}) == 1


def test_cross_validation_and_fusion_of_any_column(own, tmp_path):
    rows = beep_corpus(tmp_path / "folds", speakers=9, clips=2)
    write_table(tmp_path / "folds" / "index.tsv", [{**row, "音高": row["label"], "label": "x"} for row in rows])
    options = [*own, "--corpus", tmp_path / "folds", "--label", "音高", "--cross-validate"]
    recipe(*options, "--tag", "a")
    recipe(*options, "--tag", "b", "--set", "train.seed=1", "--stage", "3", "--stop-stage", "4")
    recipe(*options, "--tag", "both", "--fuse", "a", "--fuse", "b")
    single, fused = (results(tmp_path / "work" / "exp" / tag) for tag in ("a", "both"))
    assert {name: found["n"] for name, found in fused["sets"].items()} == {
        "cv": 36,
        "cv_short": 36,
        "fold1": 18,
        "fold2": 18,
    }
    assert fused["sets"]["cv"]["accuracy"] == 100 and fused["parameters"] == 2 * single["parameters"]


@pytest.mark.parametrize(("hours", "chosen"), [(0.5, "cnn"), (60, "cnn_tdnn_large")])
def test_the_default_system_follows_the_amount_of_data(tmp_path, hours, chosen):
    write_json(tmp_path / "summary.json", {"demo": False, "sets": {"train": {"hours": hours}}}, DATA_FORMAT_VERSION)
    assert default_config(CONF, tmp_path, ngpu=0) == CONF / f"{chosen}.yaml"
