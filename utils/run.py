#!/usr/bin/env python3
"""Run a command, or an array of them, on this machine, each with a log.

Usage: run.py [options] [JOB=1:N] LOG COMMAND [ARGUMENT...]

JOB in the log's name and the arguments becomes the job's number. No shell reads the arguments.
A log opens with its command and closes with its exit code. A failure prints the end of the log.
"""

import argparse
import hashlib
import os
import re
import shlex
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

TAIL_LINES = 15
# The step runner names a folder in which an array notes its finished jobs, until all are.
FINISHED_VARIABLE = "LEITAI_FINISHED_JOBS"


@dataclass
class Job:
    log: Path
    command: list[str]
    mark: Path | None = None  # made when the job succeeds
    process: subprocess.Popen[bytes] | None = None
    cancelled: bool = False

    def run(self, environment: dict[str, str], show: bool) -> int:
        if self.cancelled:
            return 130
        started = time.monotonic()
        self.set_log_aside()
        with self.log.open("wb", buffering=0) as log:
            log.write(os.fsencode(f"{shlex.join(self.command)}\n# Started {time.ctime()} in {Path.cwd()}\n"))
            try:
                self.process = subprocess.Popen(
                    self.command,
                    stdin=subprocess.DEVNULL,
                    stdout=subprocess.PIPE if show else log,
                    stderr=subprocess.STDOUT,
                    env=environment,
                    close_fds=False,  # a job that outlives its run must keep holding the experiment's lock
                )
            except OSError as error:
                log.write(f"error: cannot start {self.command[0]}: {error.strerror}\n".encode())
                code = 127
            else:
                for line in self.process.stdout or ():
                    log.write(line)
                    echo(line)
                code = self.process.wait()
                code = 128 - code if code < 0 else code
            log.write(f"# Ended after {time.monotonic() - started:.0f} s with exit code {code}\n".encode())
        if self.mark and not code:
            self.mark.touch()
        return code

    @property
    def is_done(self) -> bool:
        return bool(self.mark and self.mark.exists())

    def set_log_aside(self) -> None:
        """A step that resumes keeps its history."""
        self.log.parent.mkdir(parents=True, exist_ok=True)
        if self.log.exists():
            with Path(f"{self.log}.old").open("ab") as history:
                history.write(self.log.read_bytes())
            self.log.unlink()

    def cancel(self) -> None:
        self.cancelled = True
        if self.process:
            self.process.terminate()


def echo(line: bytes) -> None:
    clear_progress_bar = b"\r\033[K" if sys.stdout.isatty() else b""
    sys.stdout.buffer.write(clear_progress_bar + b"  " + line)
    sys.stdout.buffer.flush()


def substitute(argument: str, name: str, number: int) -> str:
    """Put the job's number in, except in folders that exist: a user's may well be called JOBS."""
    kept = argument.rfind("/") + 1
    while kept and not Path(argument[:kept]).is_dir():
        kept = argument.rfind("/", 0, kept - 1) + 1
    return argument[:kept] + argument[kept:].replace(name, str(number))


def make_jobs(words: list[str]) -> list[Job]:
    array = re.fullmatch(r"(\w+)=(\d+)(?::(\d+))?", words[0]) if words else None
    if len(words) < (3 if array else 2):
        sys.exit("error: usage: run.py [options] [JOB=1:N] LOG COMMAND [ARGUMENT...]")
    if not array:
        return [Job(Path(words[0]), words[1:])]
    name, numbers = array[1], range(int(array[2]), int(array[3] or array[2]) + 1)
    if not numbers:
        sys.exit(f"error: {words[0]} is an empty range; the number of jobs must be at least 1")
    if len(numbers) > 1 and name not in words[1]:
        sys.exit(f"error: the log's name must hold {name}, or the jobs would share one log")
    Path(words[1].partition(name)[0] + "_").parent.mkdir(parents=True, exist_ok=True)
    filled = [[substitute(word, name, number) for word in words[1:]] for number in numbers]
    jobs = [Job(Path(log), command) for log, *command in filled]
    if len(jobs) > 1 and (folder := os.environ.get(FINISHED_VARIABLE)):
        for job in jobs:
            job.mark = Path(folder, f"{hashlib.sha256(os.fsencode(shlex.join(job.command))).hexdigest()}.done")
    return jobs


def unfinished(jobs: list[Job]) -> list[Job]:
    if done := sum(job.is_done for job in jobs):
        print(f"  {done} of {len(jobs)} jobs had finished, and are not run again", flush=True)
    return [job for job in jobs if not job.is_done]


def forget_finished(jobs: list[Job]) -> None:
    """What follows a whole array may change its files, so from here a step that fails starts afresh."""
    for mark in filter(None, (job.mark for job in jobs)):
        mark.unlink(missing_ok=True)


def make_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--num-threads", type=int, help="threads for each job; 1 by default in an array")
    parser.add_argument("--max-jobs-run", type=int, help="jobs at a time; all of them by default")
    parser.add_argument("--show", action="store_true", help="copy the output to the terminal too")
    parser.add_argument("--gpu", type=int, help="for schedulers: GPUs for each job")
    parser.add_argument("--mem", help="for schedulers: memory for each job, such as 8G")
    parser.add_argument("words", nargs=argparse.REMAINDER, help=argparse.SUPPRESS)
    return parser


def report(jobs: list[Job], codes: list[int], shown: bool) -> int:
    """The first failure's exit code, after the end of its log unless that was `shown` as it ran."""
    failed = [(job, code) for job, code in zip(jobs, codes, strict=True) if code]
    if not failed:
        return 0
    job, code = failed[0]
    if job.log.exists() and not shown:
        for line in job.log.read_text(errors="replace").splitlines()[2:][-TAIL_LINES:]:
            print(f"  {line}", file=sys.stderr)
    print(f"{len(failed)} of {len(jobs)} job(s) failed. The log is {job.log}", file=sys.stderr)
    return code


def main() -> int:
    parser = make_parser(__doc__)
    parser.add_argument("--only", type=int, help="run one job of the array: 1 is its first")
    options = parser.parse_args()
    array = make_jobs(options.words)
    jobs = [array[options.only - 1]] if options.only else unfinished(array)

    environment = dict(os.environ)
    if threads := options.num_threads or (1 if len(array) > 1 else None):
        environment.update(dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), str(threads)))
    if options.show and sys.stdout.isatty():
        environment["LEITAI_TERMINAL"] = os.ttyname(sys.stdout.fileno())  # a progress bar goes there, not to the log

    def cancel_all(*_: object) -> None:
        for job in jobs:
            job.cancel()

    signal.signal(signal.SIGINT, cancel_all)
    signal.signal(signal.SIGTERM, cancel_all)
    with ThreadPoolExecutor(options.max_jobs_run or len(array)) as pool:
        codes = list(pool.map(lambda job: job.run(environment, options.show), jobs))

    if not (options.only or any(codes)):
        forget_finished(array)
    return (
        130
        if any(job.cancelled for job in jobs)
        else report(jobs, codes, options.show and all(job.process for job in jobs))
    )


if __name__ == "__main__":
    try:
        sys.exit(main())
    except OSError as error:
        sys.exit(f"error: a log cannot be written: {error}")
