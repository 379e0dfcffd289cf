import sys

from tests.helpers import ROOT, run


def launch(*arguments, **settings):
    return run(sys.executable, ROOT / "utils" / "run.py", *arguments, **settings)


def test_each_job_has_a_log_that_reruns_when_its_first_line_is_pasted(tmp_path):
    launch("JOB=1:3", tmp_path / "log" / "x.JOB.log", "echo", "job JOB; $(false) 方言")
    for job in (1, 2, 3):
        first, _, output, last = (tmp_path / "log" / f"x.{job}.log").read_text().splitlines()
        assert output == f"job {job}; $(false) 方言"
        assert run("bash", "-c", first).stdout == f"{output}\n"
        assert last.endswith("with exit code 0")


def test_a_failure_shows_its_log_and_gives_its_code(tmp_path):
    script = "echo trouble in JOB; [ JOB != 2 ] || exit 7"
    done = launch("JOB=1:3", tmp_path / "x.JOB.log", "bash", "-c", script, ok=False)
    assert done.returncode == 7
    assert "trouble in 2" in done.stderr and "trouble in 1" not in done.stderr
    assert f"1 of 3 job(s) failed. The log is {tmp_path / 'x.2.log'}" in done.stderr


def test_a_folder_called_job_keeps_its_name(tmp_path):
    folder = tmp_path / "JOBS"
    folder.mkdir()
    launch("JOB=1:2", folder / "x.JOB.log", "touch", folder / "out.JOB")
    assert {path.name for path in folder.iterdir()} == {"x.1.log", "x.2.log", "out.1", "out.2"}


def test_jobs_of_an_array_get_one_thread(tmp_path):
    done = launch("--show", "JOB=1:2", tmp_path / "JOB.log", "printenv", "OMP_NUM_THREADS")
    assert done.stdout.split() == ["1", "1"]


def test_misuse_is_explained(tmp_path):
    assert "must hold JOB" in launch("JOB=1:2", tmp_path / "x.log", "true", ok=False).stderr
    assert "cannot start no-such-program" in launch(tmp_path / "x.log", "no-such-program", ok=False).stderr
