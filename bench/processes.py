"""What a whole command costs, start-up and child processes included, on one thread."""

import os
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "MKL_NUM_THREADS": "1"}


class Cost(NamedTuple):
    cpu_seconds: float
    megabytes: float
    output: str


def measure(command: Sequence[str | Path]) -> Cost:
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=os.environ | ONE_THREAD) as process:
        output = process.stdout.read() if process.stdout else ""
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"error: {' '.join(map(str, command))} failed")
    return Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, output)


def peak_megabytes(reset: bool = False) -> float:
    """This process's own, without what it was forked from."""
    if reset:
        Path("/proc/self/clear_refs").write_text("5")
    return int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]) / 1024


def median_cost(command: Sequence[str | Path], rounds: int) -> Cost:
    return sorted(measure(command) for _ in range(rounds))[rounds // 2]
