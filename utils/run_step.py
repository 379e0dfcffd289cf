"""Run one step of a recipe unless it is up to date. The `step` function of `recipe.sh` calls this.

A step is a command whose last argument is its output. Its other absolute paths are its inputs, and the rest are its
options. The command writes to a temporary name, which is renamed when it succeeds; only then is the step recorded.
"""

import argparse
import fcntl
import json
import os
import shutil
import signal
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from utils.fingerprints import changed_dependency, fingerprint
from utils.run import FINISHED_VARIABLE

FORMAT_VERSION = 1
ROOT = Path(__file__).resolve().parent.parent
# These say where a step runs, not what it makes.
RESOURCE_OPTIONS = ("--cmd", "--nj", "--ngpu")


@dataclass
class Step:
    title: str
    command: list[str]
    in_place: bool

    def __post_init__(self) -> None:
        self.output = Path(self.command[-1])
        words = self.command[:-1]
        self.arguments = [
            word
            for before, word in zip(["", *words], words, strict=False)
            if word not in RESOURCE_OPTIONS and before not in RESOURCE_OPTIONS
        ]
        self.inputs = [Path(word) for word in self.arguments if word.startswith("/")]
        self.record_path = self.output.parent / ".steps" / f"{self.output.name}.json"
        self.finished_jobs = self.record_path.with_suffix(".jobs")

    def check_output_is_ours(self) -> None:
        for path in self.inputs:
            if path.resolve().is_relative_to(self.output.resolve()):
                sys.exit(f"error: {self.title} would replace its own input {path}. Choose another --work-dir.")
        occupied = self.output.is_file() or (self.output.is_dir() and any(self.output.iterdir()))
        if occupied and not self.in_place and not self.record_path.exists():
            sys.exit(f"error: {self.output} was not made by this recipe. Move it, or choose another --work-dir.")

    def why_stale(self) -> str | None:
        record = json.loads(self.record_path.read_text(encoding="utf-8")) if self.record_path.exists() else {}
        if "output" not in record:
            return "it did not finish" if record else "it has not run"
        if not self.output.exists():
            return f"{self.output} is missing"
        if record["arguments"] != self.arguments:
            added = [word for word in self.arguments if word not in record["arguments"]]
            return f"its options changed ({' '.join(added or self.arguments[1:])})"
        for path in self.inputs:
            if record["inputs"][str(path)] != fingerprint(path):
                return f"{path} changed"
        if record["output"] != fingerprint(self.output):
            return f"its output {self.output} changed"
        dependency = changed_dependency(self.output)
        return f"{dependency} changed" if dependency else None

    def record(self, **fields: Any) -> None:
        temporary = self.record_path.with_suffix(".tmp")
        temporary.write_text(json.dumps({"format_version": FORMAT_VERSION, **fields}, indent=1), encoding="utf-8")
        temporary.replace(self.record_path)

    def continues(self, attempt: str, afresh: bool) -> bool:
        """Whether the same attempt left finished jobs of an array. If not, this one is noted."""
        noted = self.finished_jobs / "attempt.json"
        same = noted.is_file() and noted.read_text(encoding="utf-8") == attempt
        if same and not afresh and self.sibling("tmp").exists() and any(self.finished_jobs.glob("*.done")):
            return True
        remove(self.finished_jobs)
        self.finished_jobs.mkdir()
        noted.write_text(attempt, encoding="utf-8")
        return False

    def run(self, afresh: bool) -> int:
        inputs = {str(path): fingerprint(path) for path in self.inputs}
        if not self.record_path.exists():
            self.record()
        target = self.output if self.in_place else self.sibling("tmp")
        if not (self.continues(json.dumps([self.command, inputs]), afresh) or self.in_place):
            remove(target)
        program, *arguments = self.command[:-1]
        launch = ["bash", str(ROOT / program)] if program.endswith(".sh") else [program]
        environment = os.environ | {FINISHED_VARIABLE: str(self.finished_jobs.absolute())}
        code = subprocess.run([*launch, *arguments, str(target)], env=environment, close_fds=False).returncode
        if code:
            return code if code > 0 else 128 - code
        remove(self.finished_jobs)
        if not target.exists():
            sys.exit(f"error: {self.title} ended without writing {target}")
        if not self.in_place:
            replaced = self.sibling("old")
            remove(replaced)
            if self.output.exists():
                self.output.rename(replaced)
            target.rename(self.output)
            remove(replaced)
        self.record(arguments=self.arguments, inputs=inputs, output=fingerprint(self.output))
        return 0

    def sibling(self, suffix: str) -> Path:
        return self.output.with_name(f".{self.output.name}.{suffix}")


def remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def carry_out(step: Step, mode: str, cure: str) -> int:
    if mode == "check":
        if reason := step.why_stale():
            sys.exit(f"error: {step.title} is needed first, since {reason}. Run:\n  {cure}")
        return 0

    step.check_output_is_ours()
    step.record_path.parent.mkdir(parents=True, exist_ok=True)
    # Experiments share data and features: the second run waits for the first, then finds the work done.
    with step.record_path.with_suffix(".lock").open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            print(f"{step.title}: waiting for another run that is making {step.output}")
            fcntl.flock(lock, fcntl.LOCK_EX)
        reason = "--stage asks for it" if mode == "force" else step.why_stale()
        if reason is None:
            print(f"{step.title}: skipped, up to date")
            return 0
        print(f"{step.title}: running, since {reason}")
        started = time.monotonic()
        signal.signal(signal.SIGINT, lambda *_: None)  # the command gets it too, and may have a checkpoint to save
        code = step.run(afresh=mode == "force")
    if code == 130:
        print(f"{step.title}: interrupted. The same command continues from here.", file=sys.stderr)
    elif code:
        print(f"{step.title}: failed. Earlier outputs are as they were.", file=sys.stderr)
    else:
        print(f"{step.title}: done in {time.monotonic() - started:.0f} s: {step.output}")
    return code


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--title", required=True)
    parser.add_argument("--mode", required=True, choices=["check", "if-stale", "force"])
    parser.add_argument("--cure", default="", help="the command to suggest when the check fails")
    parser.add_argument("--in-place", action="store_true", help="the command resumes, and guards its own output")
    parser.add_argument("command", nargs=argparse.REMAINDER)
    options = parser.parse_args()
    try:
        return carry_out(Step(options.title, options.command, options.in_place), options.mode, options.cure)
    except OSError as error:
        sys.exit(f"error: {options.title}: {error}")
    except KeyboardInterrupt:
        return 130


if __name__ == "__main__":
    sys.exit(main())
