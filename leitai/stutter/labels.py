"""A clip's five labels, from a table's cells or from the challenge's files."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from pathlib import Path

from leitai.data.delimited import read_table
from leitai.errors import UserError
from leitai.files import numbered_lines, write_lines
from leitai.recognition.text_files import ID_COLUMNS
from leitai.stutter.events import KINDS

# What a table may call each kind. The second names are AS-70's.
COLUMNS = {
    "p": ("p", "prolongation", "/p"),
    "b": ("b", "block", "/b"),
    "r": ("r", "soundrep", "sound repetition", "/r"),
    "wr": ("wr", "wordrep", "word repetition", "[]", "/wr"),
    "i": ("i", "interjection", "/i"),
}
ALL_COLUMNS = frozenset(name for names in COLUMNS.values() for name in names)
# In the challenge's own form, the id may be anything.
OFFICIAL_LINE = re.compile(r"(.+?)\s+" + ",".join(["([01])"] * len(KINDS)))
LINE = re.compile(r"(.+?)[\s,;]+" + r"[\s,;]+".join([r"([^\s,;]+)"] * len(KINDS)) + r"[\s,;]*")


def label(cell: str, kind: str, origin: str) -> int:
    typed = unicodedata.normalize("NFKC", cell).strip().lower()
    if not re.fullmatch(r"[01]([.,]0*)?(e\+?0+)?|true|false", typed):
        raise UserError(
            f"{origin}: the label {kind} is {f'{cell!r}' if cell else 'missing'}. Write 0 or 1 under '{kind}'."
        )
    return int(typed[0] in "1t")


def labels_in(cells: Mapping[str, str], origin: str) -> list[int]:
    """None at all if the row has no label."""
    typed = [next((cells[name] for name in names if cells.get(name)), "") for names in COLUMNS.values()]
    return [label(cell, kind, origin) for cell, kind in zip(typed, KINDS, strict=True)] if any(typed) else []


def write_labels(path: Path, labels: Mapping[str, Sequence[int]]) -> None:
    write_lines(path, (f"{utt} {','.join(map(str, own))}" for utt, own in sorted(labels.items())))


def read_labels(path: Path, encoding: str = "utf-8") -> dict[str, list[int]]:
    """Lines of an id and five labels, or a table with a header."""
    table, rows = read_table(path, ID_COLUMNS, encoding), []
    if table and ALL_COLUMNS & set(table.columns):
        key = next(name for name in ID_COLUMNS if name in table.columns)
        rows = [(row.origin, row[key], own) for row in table.rows if (own := labels_in(row.cells, row.origin))]
    else:
        for origin, line in numbered_lines(path, encoding):
            if not line.strip(",; \t"):  # a spreadsheet's empty row
                continue
            match = (official := OFFICIAL_LINE.fullmatch(line)) or LINE.fullmatch(line.replace('"', ""))
            if not match or (not official and re.search(r"[,;]|\s[01]$", match[1])):
                raise UserError(f"{origin}: expected an id and five labels, such as '0051-00000 0,0,1,0,1'")
            rows.append(
                (
                    origin,
                    match[1],
                    [label(cell, kind, origin) for cell, kind in zip(match.groups()[1:], KINDS, strict=True)],
                )
            )
    labels: dict[str, list[int]] = {}
    for origin, utt, own in rows:
        if labels.setdefault(utt, own) is not own:
            raise UserError(f"{origin}: the id '{utt}' is repeated. Keep one line for it.")
    return labels
