"""Reading users' text, and writing files whole or not at all."""

import json
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from .errors import UserError, check_format

MOST_TEXT_BYTES = 4 * 10**9


def read_lines(path: Path, encoding: str = "utf-8", most_bytes: int = MOST_TEXT_BYTES) -> list[str]:
    """The lines of a text file, whatever its line ends, without a byte-order mark."""
    try:
        if path.stat().st_size > most_bytes:
            raise UserError(f"{path} is over {most_bytes // 10**6:,} MB, the limit for such a file. Check the path.")
        text = path.read_text(encoding=encoding)
    except FileNotFoundError:
        raise UserError(f"{path} does not exist. Check the path.") from None
    except LookupError:
        raise UserError(f"--encoding {encoding} is unknown. Examples are utf-8, gb18030, big5 and utf-16.") from None
    except UnicodeError:
        text = None
    if text is None or "\0" in text:
        raise UserError(
            f"{path} is not {encoding} text. Save it as UTF-8, or name its encoding: --encoding gb18030, utf-16, ..."
        )
    return text.replace("\ufeff", "").split("\n")


def numbered_lines(path: Path, encoding: str = "utf-8") -> Iterator[tuple[str, str]]:
    """Each line that is not blank, stripped, after its place as a message would give it."""
    for number, line in enumerate(read_lines(path, encoding), start=1):
        if line.strip():
            yield f"{path} line {number}", line.strip()


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A temporary name that becomes `path` when the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".{path.name}.{os.getpid()}.tmp")
    try:
        yield temporary
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with replacing(path) as temporary:
        temporary.write_text(text, encoding="utf-8", newline="\n")


def write_lines(path: Path, lines: Iterable[str]) -> None:
    with replacing(path) as temporary, temporary.open("w", encoding="utf-8", newline="\n") as file:
        file.writelines(f"{line}\n" for line in lines)


def write_json(path: Path, content: dict[str, Any], format_version: int) -> None:
    versioned = {"format_version": format_version, **{k: v for k, v in content.items() if k != "format_version"}}
    write_text(path, json.dumps(versioned, indent=2, ensure_ascii=False, allow_nan=False) + "\n")


def read_json(path: Path, format_version: int) -> dict[str, Any]:
    try:
        content: dict[str, Any] = json.loads(path.read_text(encoding="utf-8-sig"))
    except (ValueError, RecursionError) as error:
        raise UserError(f"{path} is damaged ({error}). Make it or copy it again.") from None
    check_format(content.get("format_version") if isinstance(content, dict) else None, format_version, path)
    return content


def write_jsonl(path: Path, rows: Iterable[dict[str, Any]]) -> None:
    write_lines(path, (json.dumps(row, ensure_ascii=False) for row in rows))


def stream_jsonl(path: Path) -> Iterator[dict[str, Any]]:
    if not path.is_file():
        raise UserError(f"{path} does not exist. Check the path.")
    with path.open("rb") as file:
        yield from (json.loads(line) for line in file if line.strip())


def read_jsonl(path: Path) -> list[dict[str, Any]]:
    return list(stream_jsonl(path))
