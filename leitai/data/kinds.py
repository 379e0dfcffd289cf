"""A table that gives files a `kind`, by which their scores are grouped."""

from collections.abc import Collection
from pathlib import Path

from leitai.audio import AUDIO_SUFFIXES
from leitai.data.delimited import read_table
from leitai.errors import UserError


def read_kinds(path: Path, encoding: str, references: Collection[str]) -> dict[str, list[str]]:
    """`references` are paths without their suffix. A row may give a longer path, and kinds with `+` between them."""
    table = read_table(path, ["file", "kind"], encoding)
    if table is None or not {"file", "kind"} <= set(table.columns):
        raise UserError(f"{path} needs a header with the columns 'file' and 'kind'.")
    kinds: dict[str, list[str]] = {}
    for row in table.rows:
        typed = Path(row["file"].replace("\\", "/"))
        parts = (typed.with_suffix("") if typed.suffix.lower() in AUDIO_SUFFIXES else typed).parts
        tails = ("/".join(parts[first:]) for first in range(len(parts)))
        if not (name := next((tail for tail in tails if tail in references), None)):
            raise UserError(f"{row.origin}: no reference is called '{row['file']}'. Correct it, or delete the row.")
        kinds.setdefault(name, []).extend(kind.strip() for kind in row["kind"].split("+") if kind.strip())
    return kinds
