#!/usr/bin/env python3
"""Run a command, or an array of them, through Slurm, and wait for it. It is called as run.py is.

Usage: slurm.py [options] [JOB=1:N] LOG COMMAND [ARGUMENT...]

Each task is run.py on a node, so logs and exit codes are as on one machine. Pre-empted tasks are queued again.
"""

import argparse
import getpass
import os
import re
import shlex
import signal
import subprocess
import sys
import time
import zlib
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT))

from utils import run  # noqa: E402

GPU_PREFIX = "gpu:"
LONGEST_PAUSE = 15.0
# A shared file system may show a log's last line late.
LOG_PATIENCE = 30.0
MOST_FAILED_QUERIES = 40


def site_options(path: Path, gpu: bool) -> list[str]:
    options = []
    for number, line in enumerate(path.read_text(encoding="utf-8-sig", errors="replace").splitlines(), start=1):
        line = line.replace("\xa0", " ").strip().removeprefix("#SBATCH")  # as pasted from a web page
        try:
            words = shlex.split(line.removeprefix(GPU_PREFIX), comments=True)
        except ValueError:
            words = [line]
        if words and not words[0].startswith("-"):
            sys.exit(f"error: {path} line {number}: expected an option of sbatch, such as --partition=cpu")
        options += words * (gpu or not line.startswith(GPU_PREFIX))
    return options


def submit(options: argparse.Namespace, tasks: list[int], name: str, output: Path) -> str:
    """`tasks` are places in the array, from 1."""
    threads, gpus = options.num_threads or 1, int(options.gpu or 0)
    asked = [f"--job-name={name}", f"--output={str(output).replace('%', '%%')}", f"--cpus-per-task={threads}"]
    asked += ["--parsable", "--requeue", "--open-mode=append", "--export=ALL"]
    asked += [f"--nodes={options.nodes}", "--ntasks-per-node=1"]
    asked += site_options(options.config, gpus > 0) + [f"--gres=gpu:{gpus}"] * bool(gpus)
    asked += [f"--mem={options.mem}"] * bool(options.mem)
    if len(tasks) > 1:
        asked.append(f"--array={','.join(map(str, tasks))}" + f"%{options.max_jobs_run}" * bool(options.max_jobs_run))
    start = shlex.join([sys.executable, str(ROOT / "utils" / "run.py"), "--num-threads", str(threads)])
    only = '"$SLURM_ARRAY_TASK_ID"' if len(tasks) > 1 else tasks[0]
    log, *command = options.words
    words = options.words if options.nodes == 1 else [log, "bash", str(ROOT / "utils" / "on_nodes.sh"), *command]
    script = f"#!/bin/sh\nexec {start} --only {only} {shlex.join(words)}\n"
    done = subprocess.run(["sbatch", *asked], input=os.fsencode(script), capture_output=True)
    if done.returncode:
        sys.exit(f"{os.fsdecode(done.stderr)}error: Slurm refused the job. Check conf/cmd.sh and {options.config}.")
    return done.stdout.decode().strip().partition(";")[0]


def queued(name: str) -> list[str]:
    """The ids of this user's jobs of that name. A busy controller is asked again."""
    for _ in range(MOST_FAILED_QUERIES):
        query = ["squeue", "--noheader", "--format=%F", f"--name={name}", f"--user={getpass.getuser()}"]
        done = subprocess.run(query, capture_output=True, text=True, start_new_session=True)
        if not done.returncode:
            return sorted(set(done.stdout.split()))
        if "config" in done.stderr:
            break
        time.sleep(LONGEST_PAUSE)
    sys.exit(f"{done.stderr}error: Slurm does not answer. To run on this machine, set the launcher in conf/cmd.sh.")


class Follower:
    """Copies what a log gains to the terminal."""

    def __init__(self, log: Path) -> None:
        self.log, self.shown = log, b""

    def catch_up(self) -> None:
        content = self.log.read_bytes() if self.log.exists() else b""
        content = content[: content.rfind(b"\n") + 1]
        first = self.shown.count(b"\n") if content.startswith(self.shown) else 0  # a requeued task starts afresh
        for line in content.splitlines(keepends=True)[max(first, 2) :]:
            if not line.startswith(b"# Ended"):
                run.echo(line)
        self.shown = content


def exit_code(log: Path) -> int | None:
    ending = re.search(rb"# Ended after \d+ s with exit code (\d+)\n\Z", log.read_bytes() if log.exists() else b"")
    return int(ending[1]) if ending else None


def wait(name: str, followers: list[Follower]) -> None:
    pause, running = 0.2, True
    while running:
        time.sleep(pause)
        pause, running = min(1.2 * pause, LONGEST_PAUSE), bool(queued(name))
        for follower in followers:
            follower.catch_up()


def main() -> int:
    parser = run.make_parser(__doc__)
    site = os.environ.get("LEITAI_SLURM_CONF") or ROOT / "conf" / "slurm.conf"
    parser.add_argument("--config", type=Path, default=site, help="more options for sbatch")
    parser.add_argument("--nodes", type=int, default=1, help="run the command once on each of so many machines")
    options = parser.parse_args()
    array = run.make_jobs(options.words)
    if options.nodes > 1 and array[0].log != Path(options.words[0]):
        sys.exit("error: --nodes is for one command, and not for an array")
    first = array[0].log.absolute()
    name = f"leitai-{re.sub(r'[^A-Za-z0-9_]', '_', first.stem)}-{zlib.crc32(os.fsencode(first)):08x}"
    # A job outlives a run that was killed, and the experiment's lock does not reach its node.
    if earlier := queued(name):
        sys.exit(
            f"error: an earlier run's job still writes {first}. Wait for it, or end it: scancel {' '.join(earlier)}"
        )
    if not (jobs := run.unfinished(array)):
        run.forget_finished(array)
        return 0
    for job in jobs:
        job.set_log_aside()
    output = first.with_name(f"{first.stem}.slurm.log")
    output.unlink(missing_ok=True)

    def cancel(*_: object) -> None:
        jobs[0].cancelled = True
        subprocess.run(["scancel", f"--name={name}", f"--user={getpass.getuser()}"], start_new_session=True)

    signal.signal(signal.SIGINT, cancel)
    signal.signal(signal.SIGTERM, cancel)
    tasks = [place for place, job in enumerate(array, start=1) if job in jobs]
    print(f"  Slurm job {submit(options, tasks, name, output)}", flush=True)
    if jobs[0].cancelled:
        cancel()
    wait(name, [Follower(job.log) for job in jobs if options.show])
    if jobs[0].cancelled:
        return 130

    deadline = time.monotonic() + LOG_PATIENCE * (not (output.exists() and output.stat().st_size))
    while None in (codes := [exit_code(job.log) for job in jobs]) and time.monotonic() < deadline:
        time.sleep(1)
    if any(code != 0 for code in codes) and output.exists():
        lines = output.read_text(errors="replace").splitlines()
        sys.stderr.writelines(f"  {line}\n" for line in lines if line.startswith("slurm"))
    if None in codes:
        print(f"Slurm ended a job before it could close its log. It says why in {output}", file=sys.stderr)
    if all(code == 0 for code in codes):
        run.forget_finished(array)
    return run.report(jobs, [137 if code is None else code for code in codes], options.show)


if __name__ == "__main__":
    try:
        sys.exit(main())
    except FileNotFoundError as error:
        sys.exit(f"error: {error.filename} is not there. Run on a machine of the cluster, or change conf/cmd.sh.")
