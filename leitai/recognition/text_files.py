"""Files with a line for each utterance: its id, white space, and its text."""

import re
import sys
from collections.abc import Collection, Mapping
from pathlib import Path

from leitai.data.delimited import read_table, split_line
from leitai.errors import UserError, some_of
from leitai.files import read_lines, write_lines
from leitai.tasks.classification.hypotheses import AUDIO_SUFFIX, ID_COLUMNS

HEADER = re.compile(rf"\b({'|'.join(ID_COLUMNS)})\b.*\btext\b|\btext\b.*\b({'|'.join(ID_COLUMNS)})\b", re.IGNORECASE)
Lines = list[tuple[str, str, str]]  # the origin, the id and the text


def write_texts(path: Path, texts: Mapping[str, str]) -> None:
    write_lines(path, (f"{utt}\t{text}" for utt, text in sorted(texts.items())))


def read_references(path: Path, encoding: str = "utf-8") -> dict[str, str]:
    texts: dict[str, str] = {}
    for origin, utt, text in _lines(path, encoding, ()):
        if utt in texts:
            raise UserError(f"{origin}: the id '{utt}' is repeated. Keep one line for it.")
        texts[utt] = text
    return texts


def read_hypotheses(path: Path, encoding: str = "utf-8", ids: Collection[str] = ()) -> dict[str, str]:
    """`ids` are the references'. Of a repeated id the last line counts, as in the official tool."""
    texts: dict[str, str] = {}
    repeated = []
    for _, utt, text in _lines(path, encoding, ids):
        repeated += [utt] * (utt in texts)
        texts[utt] = text
    if repeated:
        print(
            f"warning: {path} repeats {len(repeated)} id(s); the last line counts: {some_of(repeated)}", file=sys.stderr
        )
    return texts


def _lines(path: Path, encoding: str, ids: Collection[str]) -> Lines:
    """A table with a header and a `text` column will do too. An id may hold spaces if a tab ends every id."""
    lines = [
        (f"{path} line {n}", line.lstrip()) for n, line in enumerate(read_lines(path, encoding), 1) if line.strip()
    ]
    table = read_table(path, ID_COLUMNS, encoding) if any(HEADER.search(line) for _, line in lines[:20]) else None
    if table and "text" in table.columns:
        key = next(name for name in ID_COLUMNS if name in table.columns)
        return [(row.origin, row[key], row["text"]) for row in table.rows]
    tabbed, found = all("\t" in line for _, line in lines), []
    for origin, line in lines:
        utt, *text = split_line(line, "\t")
        if not (utt in ids if ids else tabbed):
            utt, *text = line.split(maxsplit=1)
        found += [(origin, utt, " ".join(text).strip())] * bool(utt)
    return found


def renamed_like(ids: Collection[str], answers: dict[str, str]) -> dict[str, str]:
    """`audio/x.wav`, as `leitai apply` prints it, answers `x`, and the reverse, where that is unambiguous."""
    if not answers.keys().isdisjoint(ids):
        return answers
    by_stem = {_stem(utt): utt for utt in ids}
    renamed = {by_stem.get(_stem(utt), utt): text for utt, text in answers.items()}
    return renamed if len(by_stem) == len(ids) and len(renamed) == len(answers) else answers


def _stem(utt: str) -> str:
    return AUDIO_SUFFIX.sub("", utt).replace("\\", "/").rpartition("/")[2]
