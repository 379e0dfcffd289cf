"""Each utterance's speaker, severity and scenario, for a score's breakdown."""

import re
import sys
from collections.abc import Collection
from pathlib import Path

from leitai.data.delimited import read_table, write_table
from leitai.data.speaker_splits import read_speaker_split, split_names
from leitai.errors import UserError
from leitai.metrics.cer import GROUPS, named_groups
from leitai.recognition.text_files import read_references

Groups = dict[str, dict[str, str]]
GROUPS_FILE = "groups.tsv"
# The challenge's ids end like 0051/conversation_A_0012 in recognition, and are like 0051-00012 in detection.
IDS = (
    re.compile(r"(?:.*/)?(?P<speaker>[^/]+)/(?P<scenario>conversation|command)[^/]*"),
    re.compile(r"(?P<speaker>\d{4})-\d{5}"),
)


def write_groups(folder: Path, groups: Groups) -> None:
    columns = [name for name in GROUPS if any(name in own for own in groups.values())]
    rows = [["utt", *columns], *([utt, *(own.get(name, "") for name in columns)] for utt, own in groups.items())]
    write_table(folder / GROUPS_FILE, rows)


def groups_of(ids: Collection[str], table: Path | None, split: str | None, encoding: str) -> tuple[Groups, str | None]:
    """From the table or else from the ids, and the name of the split that gave the severities."""
    if table:
        groups = _read_groups(table, encoding)
        if groups.keys().isdisjoint(ids):
            raise UserError(f"{table} and the references share no id")
    else:
        groups = {utt: match.groupdict() for utt in ids for form in IDS if (match := form.fullmatch(utt))}
    speakers = {own["speaker"] for own in groups.values() if "speaker" in own}
    split = split or (None if table or not speakers else _only_fitting_split(speakers))
    listed = read_speaker_split(split) if split else {}
    for own in groups.values():
        if entry := listed.get(own.get("speaker", "")):
            own["severity"] = entry.severity
    if split and not speakers & listed.keys():
        raise UserError(f"--split {split} lists none of the speakers. Use the challenge's ids, or give --groups.")
    return groups, split


def _only_fitting_split(speakers: set[str]) -> str | None:
    """The published split in which these speakers are all dev or all test."""
    fitting = [
        name
        for name in split_names()
        for listed in [read_speaker_split(name)]
        if {listed[speaker].split if speaker in listed else None for speaker in speakers} in ({"dev"}, {"test"})
    ]
    if len(fitting) != 1:
        print(f"note: for a table by severity, add --split {' or '.join(split_names())}", file=sys.stderr)
    return fitting[0] if len(fitting) == 1 else None


def _read_groups(path: Path, encoding: str) -> Groups:
    if table := read_table(path, ["utt"], encoding):
        if not set(GROUPS) & set(table.columns):
            raise UserError(f"{path} has no column called speaker, severity or scenario")
        return {row["utt"]: named_groups(row.cells) for row in table.rows}
    return {utt: {"speaker": speaker} for utt, speaker in read_references(path, encoding).items() if speaker}
