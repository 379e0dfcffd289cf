"""Cheap evidence that a file or folder is as it was."""

import hashlib
import json
import os
from collections.abc import Iterator
from pathlib import Path

# Up to these limits contents are hashed, so rewriting the same bytes is no change. Past them, sizes and times count.
MOST_BYTES_HASHED = 64 << 20
MOST_FILES_HASHED = 500

# An output may hold this file: [path, size, modification time] for further files that it was made from.
DEPENDS_FILE = "depends.json"


def walk(folder: str, prefix: str, visited: set[str]) -> Iterator[tuple[str, os.stat_result]]:
    real = os.path.realpath(folder)
    if real in visited or not os.access(folder, os.R_OK | os.X_OK):
        return
    visited.add(real)
    for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
        if entry.name.startswith("."):
            continue
        if entry.is_dir():
            yield from walk(entry.path, f"{prefix}{entry.name}/", visited)
        elif entry.is_file():
            yield prefix + entry.name, entry.stat()


def fingerprint(path: Path) -> str | None:
    if not path.exists():
        return None
    files = list(walk(str(path), "", set())) if path.is_dir() else [("", path.stat())]
    by_content = len(files) <= MOST_FILES_HASHED and sum(stat.st_size for _, stat in files) <= MOST_BYTES_HASHED
    digest = hashlib.sha256()
    for name, stat in files:
        digest.update(os.fsencode(f"{name}\0{stat.st_size}\0"))
        readable = by_content and os.access(path / name, os.R_OK)
        digest.update((path / name).read_bytes() if readable else str(stat.st_mtime_ns).encode())
    return digest.hexdigest()


def changed_dependency(output: Path) -> str | None:
    """The first of the files in the output's `depends.json` that is no longer as recorded."""
    listing = output / DEPENDS_FILE
    if not listing.is_file():
        return None
    for name, *recorded in json.loads(listing.read_text(encoding="utf-8")):
        try:
            stat = Path(name).stat()
            current = [stat.st_size, stat.st_mtime_ns]
        except OSError:
            current = []
        if current != recorded:
            return str(name)
    return None
