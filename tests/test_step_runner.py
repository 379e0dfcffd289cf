import json
import os
import sys

import pytest

from tests.helpers import ENVIRONMENT, ROOT, run
from utils import fingerprints

COPY = 'mkdir "${!#}"; cp "$1" "${!#}/copy"; ! grep -q spoilt "$1"'


@pytest.fixture
def step(tmp_path):
    (tmp_path / "in").write_text("one")

    def call(*options, mode="if-stale", ok=True, output=tmp_path / "out"):
        runner = [sys.executable, "-m", "utils.run_step", "--title", "Copy", "--mode", mode, "--cure", "THE CURE"]
        return run(*runner, "bash", "-c", COPY, "_", tmp_path / "in", *options, output, ok=ok, cwd=ROOT).output

    return call


def test_a_fresh_step_is_skipped_whatever_its_resources(step, tmp_path):
    assert "since it has not run" in step("--nj", "2")
    (tmp_path / "in").write_text("one")
    assert "skipped" in step("--nj", "8", "--cmd", "other")
    assert "since --stage asks for it" in step(mode="force")


def test_a_stale_step_says_why(step, tmp_path):
    step()
    (tmp_path / "in").write_text("two")
    assert f"since {tmp_path / 'in'} changed" in step()
    assert "its options changed (--beam 4)" in step("--beam", "4")
    (tmp_path / "out" / "copy").write_text("edited")
    assert "its output" in step("--beam", "4")
    assert (tmp_path / "out" / "copy").read_text() == "two"


def test_a_failed_step_is_not_done_and_leaves_the_old_output(step, tmp_path):
    step()
    (tmp_path / "in").write_text("spoilt")
    assert "failed" in step(ok=False)
    assert "failed" in step(ok=False)
    assert (tmp_path / "out" / "copy").read_text() == "one"


def test_checking_gives_the_command_to_run(step, tmp_path):
    assert "needed first, since it has not run. Run:\n  THE CURE" in step(mode="check", ok=False)
    assert not (tmp_path / "out").exists()
    step()
    assert step(mode="check") == ""


def test_a_folder_of_the_users_is_never_replaced(step, tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / "thesis.txt").write_text("precious")
    assert "was not made by this recipe" in step(ok=False)
    assert "its own input" in step(output=tmp_path, ok=False)
    assert (tmp_path / "out" / "thesis.txt").read_text() == "precious"


def test_large_folders_are_judged_by_sizes_and_times(tmp_path, monkeypatch):
    monkeypatch.setattr(fingerprints, "MOST_FILES_HASHED", 0)
    (tmp_path / "a").write_text("one")
    (tmp_path / "loop").symlink_to(tmp_path)
    before = fingerprints.fingerprint(tmp_path)
    assert fingerprints.fingerprint(tmp_path) == before
    (tmp_path / "a").write_text("three")
    assert fingerprints.fingerprint(tmp_path) != before


def test_a_listed_file_that_appears_is_a_change(tmp_path):
    (tmp_path / "depends.json").write_text(json.dumps([[str(tmp_path / "late.wav")]]))
    assert fingerprints.changed_dependency(tmp_path) is None
    (tmp_path / "late.wav").touch()
    assert fingerprints.changed_dependency(tmp_path) == str(tmp_path / "late.wav")


def sharded(folder, launcher="run.py", mode="if-stale", jobs=3, ok=True, env=ENVIRONMENT):
    """A job fails while there is a file `bad<job>`, and the merge while there is `bad`. Returns the jobs that ran."""
    job = 'mkdir -p "$2"; echo JOB >>"$1/ran"; [ ! -e "$1/badJOB" ] && echo JOB >"$2/partJOB"'
    script = f'"$0" JOB=1:{jobs} "$3/JOB.log" bash -c "$2" _ "$3" "$4"'
    script += ' && cd "$4" && cat part* >all && rm part* && [ ! -e ../bad ]'
    runner = [sys.executable, "-m", "utils.run_step", "--title", "Shards", "--mode", mode]
    (folder / "in").touch()
    (folder / "ran").write_text("")
    arguments = [ROOT / "utils" / launcher, folder / "in", job, os.path.relpath(folder, ROOT), folder / "out"]
    run(*runner, "bash", "-c", script, *arguments, ok=ok, cwd=ROOT, env=env)
    return "".join(sorted((folder / "ran").read_text().split()))


def test_only_failed_jobs_are_redone_while_nothing_else_changes(tmp_path):
    (tmp_path / "bad2").touch()
    assert [sharded(tmp_path, ok=False) for _ in range(2)] == ["123", "2"]
    assert sharded(tmp_path, mode="force", ok=False) == "123"
    assert [sharded(tmp_path, jobs=jobs, ok=False) for jobs in (4, 3)] == ["1234", "123"]
    (tmp_path / "in").write_text("changed")
    assert sharded(tmp_path, ok=False) == "123"
    (tmp_path / "bad2").rename(tmp_path / "bad")
    assert sharded(tmp_path, ok=False) == "2"
    (tmp_path / "bad").unlink()
    assert sharded(tmp_path) == "123"
    assert (tmp_path / "out" / "all").read_text().split() == ["1", "2", "3"]
