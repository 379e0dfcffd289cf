"""Files with a line for each utterance: its id, white space, and its text."""

import itertools
import re
import sys
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import TypeVar

from leitai.data.delimited import MOST_TITLE_LINES, column_name, read_table, split_line
from leitai.errors import UserError, some_of
from leitai.files import read_lines, write_lines
from leitai.tasks.classification.hypotheses import AUDIO_SUFFIX

ID_COLUMNS = ("utt", "utt_id", "uttid", "utterance", "id", "key", "file", "filename", "name", "path", "audio", "文件名")
TEXT_COLUMNS = ("text", "txt", "transcript", "transcription", "sentence", "文本")
Answer = TypeVar("Answer")
Lines = list[tuple[str, str, str]]  # the origin, the id and the text


def write_texts(path: Path, texts: Mapping[str, str]) -> None:
    write_lines(path, (f"{utt}\t{text}" for utt, text in sorted(texts.items())))


def read_references(path: Path, encoding: str = "utf-8") -> dict[str, str]:
    texts: dict[str, str] = {}
    for origin, utt, text in _lines(path, encoding, (), ("ref", "reference")):
        if utt in texts:
            raise UserError(f"{origin}: the id '{utt}' is repeated. Keep one line for it.")
        texts[utt] = text
    return texts


def read_hypotheses(path: Path, encoding: str = "utf-8", ids: Collection[str] = ()) -> dict[str, str]:
    """`ids` are the references'. Of a repeated id the last line counts, as in the official tool."""
    texts: dict[str, str] = {}
    repeated = []
    for _, utt, text in _lines(path, encoding, ids, ("hyp", "hypothesis")):
        repeated += [utt] * (utt in texts)
        texts[utt] = text
    if repeated:
        print(
            f"warning: {path} repeats {len(repeated)} id(s); the last line counts: {some_of(repeated)}", file=sys.stderr
        )
    return texts


def _lines(path: Path, encoding: str, ids: Collection[str], headings: tuple[str, ...]) -> Lines:
    """An id may hold spaces if a tab ends every id."""
    numbered = enumerate(read_lines(path, encoding), start=1)
    lines = {f"{path} line {number}": line.lstrip() for number, line in numbered if line.strip()}
    headings += TEXT_COLUMNS
    if _has_header(lines.values(), headings) and (table := read_table(path, ID_COLUMNS, encoding)):
        key, column = (next(name for name in names if name in table.columns) for names in (ID_COLUMNS, headings))
        return [(row.origin, row[key], row[column]) for row in table.rows]
    if len(lines) > 1 and all(len(list(filter(None, split_line(line, "\t")))) > 2 for line in lines.values()):
        raise UserError(f"{path} has more than two columns. Give it a header that names 'utt' and 'text'.")

    delimiter = _delimiter(lines.values(), ids)
    delimited, found = all(delimiter in line for line in lines.values()), []
    for origin, line in lines.items():
        utt, *text = split_line(line, delimiter)
        if utt not in ids and (not delimited or line.split()[0] in ids):
            utt, *text = line.split(maxsplit=1)
        found += [(origin, utt, " ".join(text).strip())] * bool(utt)
    return found


def _has_header(lines: Iterable[str], headings: tuple[str, ...]) -> bool:
    for line in itertools.islice(lines, MOST_TITLE_LINES):
        names = {column_name(cell.strip(' "')) for cell in re.split(r"[\t,;|]", line)}
        if names & set(ID_COLUMNS) and names & set(headings):
            return True
    return False


def _delimiter(lines: Collection[str], ids: Collection[str]) -> str:
    """A comma or a semicolon counts only if it comes before the first space of every line."""
    firsts = [line.split()[0] for line in lines]
    if any("\t" in line for line in lines) or any(first in ids for first in firsts):
        return "\t"
    return next((mark for mark in ",;" if all(mark in first for first in firsts)), "\t")


def renamed_like(ids: Collection[str], answers: dict[str, Answer]) -> dict[str, Answer]:
    """Where no id matches, one that ends another does: `audio/0051/x.wav`, from `leitai apply`, and `0051/x`."""
    if not answers.keys().isdisjoint(ids):
        return answers
    whole: dict[tuple[str, ...], list[str]] = defaultdict(list)
    ending: dict[tuple[str, ...], list[str]] = defaultdict(list)
    for utt in ids:
        whole[_tails(utt)[0]].append(utt)
        for tail in _tails(utt):
            ending[tail].append(utt)
    renamed = {}
    for utt, text in answers.items():
        fitting = next((whole[tail] for tail in _tails(utt) if tail in whole), ending[_tails(utt)[0]])
        renamed[fitting[0] if len(fitting) == 1 else utt] = text
    return renamed if len(renamed) == len(answers) else answers


def _tails(utt: str) -> list[tuple[str, ...]]:
    """Longest first."""
    parts = tuple(re.split(r"[/\\_ ]", AUDIO_SUFFIX.sub("", utt)))
    return [parts[first:] for first in range(len(parts))]
