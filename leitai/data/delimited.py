"""CSV and TSV files, as spreadsheets and people save them."""

import csv
import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from leitai.errors import UserError
from leitai.files import MOST_TEXT_BYTES, read_lines, write_lines

DELIMITERS = "\t,;|"
MOST_TITLE_LINES = 20
# A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first.
FORMULA = re.compile(r"'*[=+@-]")
NUMBER = re.compile(r"-?[\d.]+(e[+-]?\d+)?")
QUOTED_CELL = re.compile(r'"((?:[^"]|"")*)"')

csv.field_size_limit(MOST_TEXT_BYTES)  # an hour's transcript may be one cell


@dataclass(frozen=True)
class Row:
    origin: str
    cells: dict[str, str]

    def __getitem__(self, column: str) -> str:
        return self.cells.get(column, "")


@dataclass(frozen=True)
class Table:
    columns: list[str]
    rows: list[Row]


def column_name(typed: str) -> str:
    return " ".join(typed.split()).lower()


def write_table(path: Path, rows: Iterable[Iterable[object]]) -> None:
    """A TSV file. `as_written` undoes what keeps its cells from being taken for formulas."""

    def guarded(cell: str) -> str:
        if cell.startswith('"'):
            return '"' + cell.replace('"', '""') + '"'
        return "'" + cell if FORMULA.match(cell) and not NUMBER.fullmatch(cell) else cell

    write_lines(path, ("\t".join(guarded(str(cell)) for cell in row) for row in rows))


def as_written(cell: str) -> str:
    return cell[1:] if cell[:1] == "'" and FORMULA.match(cell) else cell


def read_table(
    path: Path, key_columns: Collection[str], encoding: str = "utf-8", open_ended: bool = False
) -> Table | None:
    """The table whose header is the first line with one of the key columns, or None if there is no such line.

    In an `open_ended` one, a line is a row, and its last cell is text that may hold the delimiter without quotes.
    """
    lines = read_lines(path, encoding)
    headers = [
        (-len(cells), index, delimiter, cells)
        for index, line in enumerate(lines[:MOST_TITLE_LINES])
        for delimiter in DELIMITERS
        for cells in [[column_name(cell) for cell in split_line(line, delimiter)]]
        if set(cells) & set(key_columns)
    ]
    if not headers:
        return None
    # A title may hold the word too; the real header has the most cells.
    _, index, delimiter, columns = min(headers)
    if repeated := [name for name in columns if name and columns.count(name) > 1]:
        raise UserError(f"{path} line {index + 1}: the column '{repeated[0]}' is there twice. Rename one.")

    rows = []
    by_line = enumerate((split_line(line, delimiter) for line in lines[index + 1 :]), start=index + 2)
    for number, cells in by_line if open_ended else _split(path, lines, index + 1, delimiter, len(columns)):
        origin = f"{path} line {number}"
        if not any(cells) or [column_name(cell) for cell in cells] == columns:
            continue
        if open_ended:
            cells[len(columns) - 1 :] = [delimiter.join(cells[len(columns) - 1 :])] * (len(cells) >= len(columns))
        if any(cells[len(columns) :]):
            raise UserError(
                f"{origin}: {len(cells)} cells, but the header has {len(columns)}. "
                f"Put a cell that holds {delimiter!r} in double quotes."
            )
        rows.append(Row(origin, {name: as_written(cell) for name, cell in zip(columns, cells, strict=False) if name}))
    return Table([name for name in columns if name], rows)


def split_line(line: str, delimiter: str) -> list[str]:
    if delimiter != "\t":
        return [cell.strip() for cell in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))]
    # TSV is often written without quoting, so a quote counts only where it wraps a whole cell.
    cells = [cell.strip() for cell in line.split("\t")]
    return [match[1].replace('""', '"').strip() if (match := QUOTED_CELL.fullmatch(cell)) else cell for cell in cells]


def _split(path: Path, lines: list[str], first: int, delimiter: str, width: int) -> Iterator[tuple[int, list[str]]]:
    """Rows with their line numbers. A quoted cell may hold delimiters and line breaks."""
    body = lines[first:]
    # In a TSV whose lines are all whole rows, no quote can be holding a tab or a line break.
    if delimiter == "\t" and all(line.count("\t") == width - 1 for line in body if line.strip()):
        yield from enumerate((split_line(line, delimiter) for line in body), start=first + 1)
        return
    # A strict reader stops at a stray quote, where a lenient one would swallow the rows after it.
    tidy = (re.sub(rf'(?<=") +(?=[{delimiter}]|$)', "", line) + "\n" for line in body)
    reader = csv.reader(tidy, delimiter=delimiter, skipinitialspace=True, strict=True)
    number = first + 1
    try:
        for cells in reader:
            yield number, [re.sub(r"[\t\n]", " ", cell).strip() for cell in cells]
            number = first + reader.line_num + 1
    except csv.Error:
        raise UserError(
            f'{path} line {number}: a stray quote. Put the whole cell in quotes, and write a quote inside it as "".'
        ) from None
