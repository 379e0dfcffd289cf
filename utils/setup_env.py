"""Install what leitai needs, without root and without changing an environment of the user's.

Where the active Python has torch, the packages that it lacks go to an overlay folder under `.deps/`.
Otherwise everything goes to `.venv`. `path.sh` puts the one or the other on the path.
"""

import argparse
import importlib.util
import json
import subprocess
import sys
import zlib
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
VENV = ROOT / ".venv"


def running_in_venv() -> bool:
    return Path(sys.prefix).resolve() == VENV.resolve()


def overlay_folder() -> Path | None:
    """Where the additions to the active environment go, or None if `.venv` is to be used."""
    if running_in_venv() or importlib.util.find_spec("torch") is None:
        return None
    return ROOT / ".deps" / f"{sys.implementation.cache_tag}-{zlib.crc32(sys.prefix.encode()):08x}"


def requirements(extras: list[str]) -> list[str]:
    import tomllib

    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    optional = project["optional-dependencies"]
    if unknown := set(extras) - optional.keys():
        sys.exit(f"error: --extra {unknown.pop()}: the extras are {', '.join(optional)}")
    return [*project["dependencies"], *(requirement for extra in extras for requirement in optional[extra])]


def all_installed(wanted: list[str]) -> bool:
    from importlib import metadata

    try:
        from packaging.requirements import Requirement

        return all(r.specifier.contains(metadata.version(r.name), prereleases=True) for r in map(Requirement, wanted))
    except ImportError:  # a package that is not found raises a subclass of it
        return False


def pip_install(python: str | Path, *arguments: str) -> str:
    command = [str(python), "-m", "pip", "install", "--quiet", *arguments]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        reason = "\n".join(done.stderr.splitlines()[-15:])
        sys.exit(f"{reason}\nerror: pip failed. Check the network and pip's index, then run the same command again.")
    return done.stdout


def fill_overlay(overlay: Path, wanted: list[str]) -> None:
    wanted = [requirement for requirement in wanted if not requirement.startswith("torch")]
    if all_installed(wanted):
        return
    print(f"Set-up: {sys.prefix} has torch and stays as it is. What it lacks goes to {overlay}.")
    # `--target` alone would ignore what is installed and bring a second torch.
    plan = json.loads(pip_install(sys.executable, "--dry-run", "--report", "-", *wanted))
    lacking = [f"{item['metadata']['name']}=={item['metadata']['version']}" for item in plan["install"]]
    pip_install(sys.executable, "--no-deps", "--upgrade", "--target", str(overlay), *lacking)


def fill_venv(wanted: list[str], extras: list[str]) -> None:
    if running_in_venv() and all_installed(wanted):
        return
    print(f"Set-up: installing into {VENV}. The first time, this takes a few minutes.")
    if not (VENV / "bin" / "pip").exists() or not running_in_venv():
        base_python = getattr(sys, "_base_executable", sys.executable)
        if subprocess.run([base_python, "-m", "venv", str(VENV)]).returncode:
            sys.exit("error: could not make a virtual environment. On Debian or Ubuntu: apt-get install python3-venv")
    project = f"{ROOT}[{','.join(extras)}]" if extras else str(ROOT)
    pip_install(VENV / "bin" / "python3", "--constraint", str(ROOT / "constraints.txt"), "--editable", project)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--dev", action="store_true", help="also install the linters and test tools")
    parser.add_argument("--extra", action="append", default=[], help="also install pesq, or transformers")
    parser.add_argument("--print-overlay", action="store_true", help="print the overlay folder, if one applies")
    options = parser.parse_args()
    overlay, extras = overlay_folder(), options.extra + ["dev", "pesq", "transformers"] * options.dev
    if options.print_overlay:
        print(overlay or "")
    elif overlay:
        fill_overlay(overlay, requirements(extras))
    else:
        fill_venv(requirements(extras), extras)


if __name__ == "__main__":
    main()
