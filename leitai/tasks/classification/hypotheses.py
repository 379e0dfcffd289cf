"""A classifier's answers on disk: `hyp.txt` (id, label) and `scores.tsv` (id, a log-posterior for each label)."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import dropwhile
from pathlib import Path

import numpy as np

from leitai.data.delimited import as_written, column_name, read_table, split_line, write_table
from leitai.errors import UserError
from leitai.files import numbered_lines, read_lines, write_lines

ID_COLUMNS = ("utt", "id", "file")
ID_HEADING = re.compile(r"(file[ _]?)?(name|path)|(utt|utterance)[ _]?id|utterance|audio|key|文件名?", re.IGNORECASE)
AUDIO_SUFFIX = re.compile(r"\.(pcm|raw|wav|aiff?|flac|mp3|og[ga]|opus|m4a|aac|webm|wma|amr|sph)$", re.IGNORECASE)


@dataclass(frozen=True)
class Scores:
    labels: list[str]
    by_utt: dict[str, np.ndarray]

    def decisions(self) -> dict[str, str]:
        return {utt: self.labels[int(scores.argmax())] for utt, scores in self.by_utt.items()}


def write_answers(folder: Path, scores: Scores) -> None:
    write_lines(folder / "hyp.txt", (f"{utt}\t{label}" for utt, label in sorted(scores.decisions().items())))
    rows = [[utt, *values.tolist()] for utt, values in sorted(scores.by_utt.items())]
    write_table(folder / "scores.tsv", [["utt", *scores.labels], *rows])


def read_scores(path: Path, encoding: str = "utf-8") -> Scores:
    """The ids are the column `utt`, or else the first. A label is any other column that has a name and numbers."""
    # Not stripped, since the first or last cell may be empty.
    lines = [(f"{path} line {n}", line) for n, line in enumerate(read_lines(path, encoding), start=1) if line.strip()]
    delimiter = _delimiter(lines[-1][1].strip() if lines else "") or "\t"
    rows = [(origin, list(map(as_written, split_line(line, delimiter)))) for origin, line in lines]
    rows = [row for row in dropwhile(lambda title: sum(map(bool, title[1])) < 2, rows) if any(row[1])]
    if not rows or len(header := rows[0][1]) < 3:
        raise UserError(f"{path} must open with a tab-separated header: utt, then the labels")
    for origin, cells in rows:
        if any(cells[len(header) :]):
            raise UserError(f"{origin} has more cells than the header. Name every column.")
        cells += [""] * (len(header) - len(cells))
    ids = next((place for place, name in enumerate(header) if column_name(name) == "utt"), 0)
    scored = [place for place, name in enumerate(header) if name and place != ids]
    if rows[1:]:
        scored = [place for place in scored if any(_number(cells[place]) is not None for _, cells in rows[1:])]
    by_utt = {}
    for origin, cells in rows[1:]:
        values = np.array([_number(cells[place]) for place in scored], dtype=float)
        if len(values) < 2 or not np.isfinite(values).all():
            raise UserError(f"{origin}: expected an id and a number such as -1.5 for each label")
        if cells[ids] in by_utt:
            raise UserError(f"{origin}: the id '{cells[ids]}' is repeated. Keep one line for it.")
        by_utt[cells[ids]] = values
    return Scores([header[place] for place in scored], by_utt)


def read_labels(path: Path, encoding: str = "utf-8", column: str = "label") -> dict[str, str]:
    """Lines of an id and a label, as in `result.txt` and `utt2lang`, or a table with a header."""
    labels: dict[str, str] = {}
    for origin, cells in _label_rows(path, encoding, column_name(column)):
        if len(cells) != 2 or not all(cells):
            raise UserError(f"{origin}: expected an id and a label, separated by a tab")
        if cells[0] in labels:
            raise UserError(f"{origin}: the id '{cells[0]}' is repeated. Keep one line for it.")
        labels[cells[0]] = cells[1]
    return labels


def renamed_like(ids: Sequence[str], answers: Mapping[str, object]) -> dict[str, str]:
    """For each answer, the reference's id. `x.pcm` answers `x`, and the reverse, where that is unambiguous."""
    known = set(ids)
    stems: dict[str, list[str]] = {}
    for utt in ids:
        stems.setdefault(_stem(utt), []).append(utt)
    names = {}
    for utt in answers:
        candidates = stems.get(_stem(utt), [])
        names[utt] = candidates[0] if utt not in known and len(candidates) == 1 else utt
    if len(set(names.values())) < len(names):
        raise UserError("an id is answered twice, with different file suffixes. Keep one line for it.")
    return names


def _number(cell: str) -> float | None:
    try:
        return float(cell)
    except ValueError:
        return None


def _stem(utt: str) -> str:
    return AUDIO_SUFFIX.sub("", utt).replace("\\", "/").removeprefix("./")


def _label_rows(path: Path, encoding: str, column: str) -> Iterator[tuple[str, list[str]]]:
    table = read_table(path, ID_COLUMNS, encoding)
    if table and len(table.columns) > 1:
        id_column = next(name for name in ID_COLUMNS if name in table.columns)
        others = [name for name in table.columns if name != id_column]
        label_column = column if column in others else others[0]
        if label_column != column and len(others) > 1:
            raise UserError(f"{path} has several columns, and none called '{column}'. Choose one with --label.")
        yield from ((row.origin, [row[id_column], row[label_column]]) for row in table.rows)
        return
    lines = list(numbered_lines(path, encoding))
    if len(lines) > 1 and not _delimiter(lines[0][1]) and all(_delimiter(line) for _, line in lines[1:]):
        raise UserError(f"{lines[0][0]} is laid out unlike the other lines. If it is a title, remove it.")
    for index, (origin, line) in enumerate(lines):
        delimiter = _delimiter(line)
        cells = split_line(line, delimiter) if delimiter else line.split(maxsplit=1)
        if any(cells) and (index or not ID_HEADING.fullmatch(cells[0])):
            yield origin, cells[:2]  # `leitai apply` prints a posterior after the label


def _delimiter(line: str) -> str | None:
    """None where spaces separate the id from a label, which may itself hold commas."""
    if "\t" in line:
        return "\t"
    return next((mark for mark in ",;" if mark in line and len(split_line(line, mark)[0].split()) <= 1), None)
