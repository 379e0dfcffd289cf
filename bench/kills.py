"""Kill a recipe's process group at random moments, run the same command again, and compare with an undisturbed run.

Usage: python -m bench.kills [--kills N] [--seed N] SCRATCH -- --recipe NAME [the recipe's options]
"""

import json
import os
import random
import re
import shutil
import signal
import subprocess
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

from leitai.arguments import Parser
from leitai.errors import UserError, run_main

RUN = Path(__file__).resolve().parent.parent / "run.sh"
# The kernel ends a killed process at once, but tells its children a moment later.
GRACE_SECONDS = 5


def command(options: list[str], work: Path) -> list[str]:
    return ["bash", str(RUN), *options, "--work-dir", str(work)]


def finished(options: list[str], work: Path) -> dict[str, object]:
    """Run to the end. Returns the weights and the scores."""
    done = subprocess.run(command(options, work), capture_output=True, text=True)
    if done.returncode:
        raise UserError(f"the run in {work} failed:\n{done.stdout}{done.stderr}")
    found: dict[str, object] = {str(p.relative_to(work)): p.read_bytes() for p in work.rglob("model/**/*.safetensors")}
    return found | {str(p.relative_to(work)): json.loads(p.read_bytes())["sets"] for p in work.rglob("results.json")}


def processes_in(work: Path) -> list[str]:
    found = []
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        with suppress(OSError):
            if os.fsencode(f"{work}/") in path.read_bytes():
                found.append(path.parent.name)
    return found


def killed(options: list[str], work: Path, after: float) -> str:
    """The stage that it had reached, or nothing if it had ended."""
    process = subprocess.Popen(
        command(options, work), stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, start_new_session=True
    )
    with suppress(subprocess.TimeoutExpired):
        process.communicate(timeout=after)
        return ""
    os.killpg(process.pid, signal.SIGKILL)
    deadline = time.monotonic() + GRACE_SECONDS
    while orphans := processes_in(work):
        if time.monotonic() > deadline:
            raise UserError(f"the processes {', '.join(orphans)} outlived the run in {work}")
        time.sleep(0.05)
    return str(["0", *re.findall(r"^Stage (\d)", process.communicate()[0].decode(), re.MULTILINE)][-1])


def survives(options: list[str], scratch: Path, kills: int, seed: int) -> Counter[str]:
    """How many kills fell in each stage. One falls in each of so many equal parts of the run."""
    started = time.monotonic()
    expected = finished(options, scratch / "undisturbed")
    seconds, rng, stages = time.monotonic() - started, random.Random(seed), Counter[str]()
    if not expected:
        raise UserError("the run leaves no weights and no scores to compare. Let it reach stage 4.")
    for number in range(kills):
        work, moment = scratch / f"killed{number}", seconds * (number + rng.random()) / kills
        while not (stage := killed(options, work, moment)):
            shutil.rmtree(work)
            moment *= 0.9
        if finished(options, work) != expected:
            raise UserError(f"killed after {moment:.2f} s, in stage {stage}, the run in {work} ended differently")
        stages[stage] += 1
        shutil.rmtree(work)
    return stages


def main() -> None:
    parser = Parser(__doc__)
    parser.add_argument("--kills", type=int, default=50)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("scratch", type=Path, help="a folder that does not exist yet")
    parser.add_argument("options", nargs="+")
    options = parser.parse_args()
    options.scratch.mkdir(parents=True)
    stages = survives(options.options, options.scratch.resolve(), options.kills, options.seed)
    print(f"All {options.kills} runs ended with the undisturbed run's weights and scores. Kills in each stage:")
    print(", ".join(f"{stage}: {count}" for stage, count in sorted(stages.items())))


if __name__ == "__main__":
    run_main(main)
