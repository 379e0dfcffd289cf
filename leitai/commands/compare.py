"""`leitai compare`: a table for the terminal, or for a Markdown file."""

import json
import re
import sys
from argparse import Namespace
from collections.abc import Callable
from pathlib import Path
from typing import Any

from leitai.comparison import MEASURES, Comparison, compare
from leitai.errors import UserError
from leitai.files import read_lines, write_text
from leitai.terminal import aligned

END = "<!-- end of table -->"
Row = dict[str, Any]


def compare_experiments(options: Namespace) -> int:
    if options.table and not options.into:
        raise UserError("--table names a table in the file of --into. Add that.")
    comparison = compare(options.experiments, options.set)
    if len({row["data"] for row in comparison.rows}) > 1:
        print(
            "warning: the experiments were scored on different data, so their figures do not compare", file=sys.stderr
        )
    if options.into:
        write_table(options.into, options.table or comparison.set, markdown(cells(comparison)))
    if options.json:
        print(json.dumps(comparison._asdict(), ensure_ascii=False))
    elif options.markdown:
        print("\n".join(markdown(cells(comparison))))
    else:
        print(f"On {comparison.set}. Speed is seconds of audio for each second of one core.\n")
        print(aligned(cells(comparison)))
    return 0


def cells(comparison: Comparison) -> list[list[str]]:
    """The titles, then the rows. A column without any figure is left out."""
    measures, rows = MEASURES[comparison.task], comparison.rows
    (headline, title), *others = measures.titles.items()

    def column(value_of: Callable[[Row], Any], style: str = f"{{:.{measures.digits}f}}") -> list[str]:
        return ["" if (value := value_of(row)) is None else style.format(value) for row in rows]

    def scores(key: str) -> list[str]:
        return column(lambda row: row["scores"][key])

    varied_data = len({row["data"] for row in rows}) > 1 or rows[0]["data"].endswith("demo")
    columns = {
        "Experiment": [row["experiment"] for row in rows],
        "Parameters": column(lambda row: row["parameters"], "{:,}"),
        "Minutes": column(lambda row: row["training_seconds"] and row["training_seconds"] / 60, "{:,.1f}"),
        "Speed": column(lambda row: row["decoding_speed"], "{:,.1f}×"),
        "Dev" if any(scores(headline)) else f"Dev {title}": column(lambda row: row["dev"]),
        title: scores(headline),
        "95% interval": column(
            lambda row: row["interval"], f"{{0[0]:.{measures.digits}f}} to {{0[1]:.{measures.digits}f}}"
        ),
        **{name: scores(key) for key, name in others},
        "Data": [row["data"] * varied_data for row in rows],
        "Outside data": [", ".join(row["outside_data"]) for row in rows],
    }
    kept = ([name, *(" ".join(cell.split()) for cell in own)] for name, own in columns.items() if any(own))
    return [list(row) for row in zip(*kept, strict=True)]


def markdown(table: list[list[str]]) -> list[str]:
    """Users' names stay text. An underscore inside a word is no mark-up."""
    escaped = [
        [re.sub(r"[\\`*\[\]<>|&~$!]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", cell) for cell in row] for row in table
    ]
    titles, *rows = (f"| {' | '.join(row)} |" for row in escaped)
    return [titles, "|---" * len(table[0]) + "|", *rows]


def write_table(path: Path, name: str, table: list[str]) -> None:
    """Replace the file's table of this name, or add it at the end. All other text stays."""
    if not re.fullmatch(r"\w+([ .-]\w+)*", name):
        raise UserError(f"--table {name}: a table's name is words, joined by single spaces, dots or hyphens")
    start = f"<!-- table: {name} -->"
    lines = "\n".join(read_lines(path)).rstrip("\n").split("\n") if path.exists() else ["# Results"]
    stripped = [line.strip() for line in lines]
    if start not in stripped:
        lines += ["", start, *table, END]
    else:
        first = last = stripped.index(start) + 1
        while last < len(lines) and (stripped[last].startswith("|") or not stripped[last]):
            last += 1
        if stripped[last : last + 1] != [END]:
            raise UserError(f"{path} line {first}: only a table may stand between this line and the line {END}")
        lines[first:last] = table
    ending = "\r\n" if path.exists() and b"\r\n" in path.read_bytes() else "\n"
    write_text(path.resolve(), "".join(line + ending for line in lines))
