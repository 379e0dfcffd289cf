"""The Slurm launcher, against a real cluster of two nodes on 127.0.0.1."""

import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from tests.helpers import ENVIRONMENT, ROOT, TINY_SYSTEM, results, run
from tests.test_distributed import until
from tests.test_step_runner import sharded

PROGRAMS = ("munged", "mungekey", "slurmctld", "slurmd", "sbatch", "unshare", "taskset")
NODES = ("first", "second")
CONFIGURATION = """
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort={ports[0]}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=root
AuthType=auth/munge
AuthInfo=socket={folder}/munge.socket,cred_expire=5
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool_%n
SlurmctldPidFile={folder}/controller.pid
SlurmdPidFile={folder}/%n.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
DefMemPerCPU=100
ReturnToService=2
GresTypes=gpu
NodeName=DEFAULT CPUs=16 RealMemory=64000
NodeName=first NodeHostname=localhost NodeAddr=127.0.0.1 Port={ports[1]} Gres=gpu:2
NodeName=second NodeHostname=localhost NodeAddr=127.0.0.1 Port={ports[2]}
PartitionName=cpu Nodes=first,second Default=YES
PartitionName=gpu Nodes=first
"""


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


@pytest.fixture(scope="module")
def cluster():
    """The environment of its clients."""
    if absent := [name for name in PROGRAMS if not shutil.which(name)]:
        pytest.skip(f"Slurm is not installed: {absent[0]} is missing")
    if os.geteuid() or subprocess.run(["unshare", "--uts", "true"], capture_output=True).returncode:
        pytest.skip("a cluster needs root")
    with tempfile.TemporaryDirectory() as name:
        folder, daemons = Path(name), []
        environment = ENVIRONMENT | {"SLURM_CONF": f"{folder}/slurm.conf", "LEITAI_LAUNCHER": "slurm"}
        (folder / "slurm.conf").write_text(CONFIGURATION.format(folder=folder, ports=[free_port() for _ in range(3)]))
        (folder / "gres.conf").write_text("NodeName=first Name=gpu File=/dev/null,/dev/zero\n")
        for node in NODES:
            (folder / f"spool_{node}").mkdir()
        run("mungekey", "--keyfile", folder / "munge.key")
        files = [f"--{key}-file={folder}/munge.{key}" for key in ("key", "pid", "seed")]
        # Slurm listens on the address of the machine's name, so the daemons see it named localhost.
        renamed = ["unshare", "--uts", "sh", "-c", 'hostname localhost && exec "$@"', "sh"]
        renamed += [
            "taskset",
            "-c",
            str(max(os.sched_getaffinity(0))),
        ]  # jobs ask for more threads than there are cores
        try:
            daemons.append(
                subprocess.Popen(["munged", "--foreground", "--force", f"--socket={folder}/munge.socket", *files])
            )
            until((folder / "munge.socket").exists)
            for daemon in (["slurmctld"], *(["slurmd", "-N", node] for node in NODES)):
                daemons.append(subprocess.Popen([*renamed, *daemon, "-D"], env=environment))
            until(lambda: subprocess.run(["sinfo", "-ho%t"], env=environment, capture_output=True).stdout == b"idle\n")
            yield environment
            run("scancel", "--user=root", env=environment)
            until(lambda: not run("squeue", "-h", env=environment).stdout)
        finally:
            for daemon in reversed(daemons):
                daemon.terminate()
                daemon.wait()


def launcher(*arguments):
    return [sys.executable, ROOT / "utils" / "slurm.py", *arguments]


def test_an_array_keeps_its_arguments_and_a_failed_task_gives_its_code_and_log(cluster, tmp_path):
    logs, script = tmp_path / "my 100%j 日志", 'echo "$0 in JOB"; [ JOB != 3 ] || exit 7'
    done = run(*launcher("JOB=2:4", logs / "x.JOB.log", "bash", "-c", script, "$(false); 方言"), env=cluster, ok=False)
    assert done.returncode == 7
    assert "$(false); 方言 in 3" in done.stderr
    assert f"1 of 3 job(s) failed. The log is {logs / 'x.3.log'}" in done.stderr
    assert (logs / "x.4.log").read_text().endswith("with exit code 0\n")


def test_only_failed_tasks_are_queued_again(cluster, tmp_path):
    for job in (1, 3):
        (tmp_path / f"bad{job}").touch()
    assert sharded(tmp_path, "slurm.py", ok=False, env=cluster) == "123"
    (tmp_path / "bad1").unlink()
    assert sharded(tmp_path, "slurm.py", ok=False, env=cluster) == "13"
    (tmp_path / "bad3").unlink()
    assert sharded(tmp_path, "slurm.py", env=cluster) == "3"
    assert (tmp_path / "out" / "all").read_text().split() == ["1", "2", "3"]


def test_gpus_memory_threads_and_the_sites_options_reach_slurm(cluster, tmp_path):
    (tmp_path / "site.conf").write_bytes(
        "\ufeff# Ours\r\n\r\n#SBATCH --time=10\r\ngpu: --partition=gpu\xa0 # cards\r\n".encode()
    )
    names = ["SLURM_JOB_PARTITION", "SLURM_MEM_PER_NODE", "SLURM_CPUS_PER_TASK", "OMP_NUM_THREADS"]
    options = ["--config", tmp_path / "site.conf", "--mem", "2G", "--num-threads", 3, "--show"]
    on_gpus = run(
        *launcher(*options, "--gpu", 2, tmp_path / "x.log", "printenv", *names, "CUDA_VISIBLE_DEVICES"), env=cluster
    )
    assert on_gpus.stdout.split()[3:] == ["gpu", "2048", "3", "3", "0,1"]
    assert run(*launcher(*options, tmp_path / "x.log", "printenv", names[0]), env=cluster).stdout.split()[3:] == ["cpu"]
    assert (
        "Slurm refused the job" in run(*launcher("--gpu", 9, tmp_path / "x.log", "true"), env=cluster, ok=False).stderr
    )


def test_a_job_that_outlived_its_run_keeps_a_second_out_and_ctrl_c_cancels(cluster, tmp_path):
    command = launcher(tmp_path / "x.log", "sleep", "100")
    first = subprocess.Popen(command, env=cluster)
    until((tmp_path / "x.log").exists)
    assert re.search(r"still writes .* scancel \d+", run(*command, env=cluster, ok=False).stderr)
    first.send_signal(signal.SIGINT)
    assert first.wait() == 130
    assert not run("squeue", "-h", env=cluster).stdout


@pytest.mark.parametrize("nodes", [1, 2])
def test_a_recipe_runs_there_and_a_requeued_training_saves_and_resumes(cluster, lab, tmp_path, nodes):
    cluster = cluster | {"LEITAI_NODES": str(nodes), "GLOO_SOCKET_IFNAME": "lo"}
    (tmp_path / "tiny.yaml").write_text(TINY_SYSTEM)
    options = [
        "--corpus",
        lab.corpus,
        "--train-config",
        tmp_path / "tiny.yaml",
        "--set",
        "train.epochs=60",
        "--nj",
        "2",
    ]
    command = [
        "bash",
        ROOT / "egs/iflytek_dialect/run.sh",
        *options,
        "--work-dir",
        tmp_path,
        "--tag",
        "t",
        "--stop-stage",
        "6",
    ]
    process, exp = subprocess.Popen(command, env=cluster, stdout=subprocess.PIPE, text=True), tmp_path / "exp" / "t"
    try:
        until(lambda: list((exp / "checkpoints").glob("step-*.pt")))
        job = run("squeue", "-ho%i", env=cluster).stdout.strip()
        run("scontrol", "requeue", job, env=cluster)  # which is what pre-emption does
        until(lambda: run("squeue", "-ho%t", env=cluster).stdout.strip() == "PD")
        run("scontrol", "update", f"job={job}", "StartTime=now", env=cluster)
        said = process.communicate(timeout=400)[0]
    finally:
        process.kill()
    assert process.returncode == 0, said
    (saved,) = re.findall(r"stopped after step (\d+)", (exp / "log" / "train.log.old").read_text())
    assert f"resuming after step {saved} " in said
    assert ("on 2 × " in said) == (nodes == 2)
    assert results(exp)["sets"]["test"]["accuracy"] == 100


def test_the_warning_before_a_time_limit_reaches_every_node(cluster, tmp_path):
    script = 'trap "sleep 1; touch saved$SLURM_NODEID; exit 130" TERM; touch up$SLURM_NODEID; sleep 99 & wait'
    process = subprocess.Popen(
        launcher("--nodes", "2", tmp_path / "x.log", "bash", "-c", script), env=cluster, cwd=tmp_path
    )
    until(lambda: len(list(tmp_path.glob("up*"))) == 2)
    run("scancel", "--batch", "--signal=TERM", "--user=root", env=cluster)
    assert process.wait(60) == 130 and len(list(tmp_path.glob("saved*"))) == 2


def test_without_slurm_the_cure_is_named(tmp_path):
    done = run(*launcher(tmp_path / "x.log", "true"), env=ENVIRONMENT | {"PATH": str(tmp_path)}, ok=False)
    assert "squeue is not there" in done.stderr
