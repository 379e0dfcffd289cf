"""A table of recordings as a corpus."""

import os
import re
from pathlib import Path, PurePosixPath

from leitai.audio import AudioSource
from leitai.data.corpus import Corpus, ReadOptions, Utterance
from leitai.data.delimited import Row, Table, column_name, read_table
from leitai.data.splits import SPLIT_NAMES
from leitai.errors import UserError, nearest

DESCRIPTION = "a CSV or TSV table with a 'file' column, or a folder that holds one as index.tsv"
INDEX_FILE = "index.tsv"
OWN_FIELDS = ("file", "utt", "start", "end", "speaker", "split", "text")
UNKNOWN = ("", "-", "n/a", "#n/a")  # not "nan", which is the code of Min Nan
# Keeping these as ordinary columns would silently use whole files, or put one voice into every split.
TIME_UNIT = "(time|at)?(s|secs?|seconds?|ms|frame|sample|秒)?"
LOOKALIKES = {  # over a column's letters alone
    "speaker": "(spkr?|speaker|talker)(id|name|no|number)?|clientid|说话人.*",
    "start": f"(start|begin|onset|offset|开始|起始)(时间)?{TIME_UNIT}",
    "end": f"(end|stop|结束)(时间)?{TIME_UNIT}",
}


def matches(path: Path) -> bool:
    return path.is_file() or (path / INDEX_FILE).is_file()


def open_index(path: Path, encoding: str) -> tuple[Path, Table]:
    """The table at the path or in its `index.tsv`, and the folder that its files are relative to."""
    path = path / INDEX_FILE if path.is_dir() else path
    if path.suffix.lower() in (".xlsx", ".xls", ".ods", ".tar", ".gz", ".tgz", ".zip"):
        raise UserError(f"{path} is not text. Unpack an archive; save a workbook as CSV.")
    table = read_table(path, ["file"], encoding)
    if table is None:
        raise UserError(f"{path} has no header with a 'file' column. Name the column of audio paths 'file'.")
    for row in table.rows:
        if not row["file"]:
            raise UserError(f"{row.origin}: the 'file' cell is empty. Fill it, or delete the row.")
    return path.parent, table


def audio_path(folder: Path, cell: str) -> str:
    return os.path.abspath(folder / Path(cell.replace("\\", "/")).expanduser())  # noqa: PTH100 - links keep their names


def read(path: Path, options: ReadOptions) -> Corpus:
    folder, table = open_index(path, options.encoding)
    label = column_name(options.label)
    if label and label not in table.columns:
        raise UserError(
            f"{path} has no '{label}' column. {nearest(label, table.columns)} "
            f"Choose one with --label: {', '.join(table.columns)}."
        )
    _check_column_names(table, label, path)

    decimal_comma = not any("." in row["start"] + row["end"] for row in table.rows)
    utterances = []
    for row in table.rows:
        given = {name: cell for name, cell in row.cells.items() if cell.lower() not in UNKNOWN}
        start, end = (_seconds(row, name, decimal_comma) if name in given else None for name in ("start", "end"))
        if not label and start is None and end is not None and "start" in table.columns:
            raise UserError(f"{row.origin}: the turn has an end but no start. Fill it in; a file starts at 0.")
        utterances.append(
            Utterance(
                id=given.get("utt") or _id_from_file(row["file"], start, end),
                audio=AudioSource(audio_path(folder, row["file"]), pcm_format=options.pcm_format),
                origin=row.origin,
                start=start or 0.0,
                end=end,
                recording=given.get("recording", ""),
                speaker=given.get("speaker", ""),
                split=given.get("split", ""),
                label=given.get(label, ""),
                text=given.get("text", ""),
                columns={name: cell for name, cell in given.items() if name not in OWN_FIELDS},
            )
        )
    return Corpus(path, "table", utterances)


def _check_column_names(table: Table, label: str, path: Path) -> None:
    for column in (column for column in table.columns if column not in (label, *OWN_FIELDS)):
        meant = [name for name, like in LOOKALIKES.items() if re.fullmatch(like, re.sub(r"[\W_]", "", column))]
        if table.rows and all(row[column].lower() in SPLIT_NAMES for row in table.rows):
            meant.append("split")
        if meant and meant[0] not in table.columns:
            raise UserError(f"{path} has a column '{column}' but none called '{meant[0]}'. If it is that, rename it.")
    if {"start", "duration"} <= set(table.columns) and "end" not in table.columns:
        raise UserError(f"{path} has 'start' and 'duration' but no 'end'. Add it: the start plus the duration.")


def _id_from_file(cell: str, start: float | None, end: float | None) -> str:
    stem = os.path.splitext(PurePosixPath(cell.replace("\\", "/")))[0]  # noqa: PTH122 - the folders stay
    return stem if start is None and end is None else f"{stem}-{start or 0:.3f}" + (f"-{end:.3f}" if end else "")


def _seconds(row: Row, column: str, decimal_comma: bool) -> float:
    """Seconds, or [hours:]minutes:seconds. A comma is the decimal mark only in a table that never uses a point."""
    text = row[column].replace(",", ".") if decimal_comma else row[column]
    if re.fullmatch(r"\d{1,3}(,\d{3})+\.\d*", text):
        text = text.replace(",", "")
    if not re.fullmatch(r"(\d+:){0,2}\+?(\d+\.?\d*|\.\d+)([eE][+-]?\d{1,2})?", text):
        raise UserError(f"{row.origin}: {column} is '{row[column]}'. Write seconds from 0 up, such as 12.5.")
    return sum(float(part) * 60**power for power, part in enumerate(reversed(text.split(":"))))
