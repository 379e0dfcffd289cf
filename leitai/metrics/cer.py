"""Character error rate, with the tokens and the counts of WeNet's `compute-wer.py --char=1`."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from typing import Any, TypeVar

import numpy as np

from leitai.errors import UserError
from leitai.metrics.resampling import ratio_interval, sign_flip_test

Token = TypeVar("Token", bound=Hashable)
Edits = list[tuple[str | None, str | None]]  # what was said and what was heard; None where there was nothing

SKIPPED = frozenset("!,?、。！，；？：「」︰『』《》")
TAG_TAIL, WORD_TAIL = re.compile(r"[!-=?-~]*>?"), re.compile(r"[!-~]*")
TAG = re.compile(r"<[^>]*>?")
FEWEST_SPEAKERS = 10
MOST_TOKENS = 150_000  # over eight hours of speech. Aligning so many takes 6 GB
GROUPS = ("speaker", "severity", "scenario")


def tokens(text: str) -> list[str]:
    """A Chinese character is a token. Anything else takes in the ASCII characters after it, up to a space."""
    found, place = [], 0
    while place < len(text):
        first, category = text[place], unicodedata.category(text[place])
        place += 1
        if first in SKIPPED or category in ("Zs", "Zl", "Zp", "Cn", "Cc"):
            continue
        if category != "Lo" and (tail := (TAG_TAIL if first == "<" else WORD_TAIL).match(text, place)):
            first, place = TAG.sub("", (first + tail[0]).upper()), tail.end()
        found.append(first)
    return list(filter(None, found))


def align(said: Sequence[Token], heard: Sequence[Token]) -> list[tuple[Token | None, Token | None]]:
    """The fewest edits. Traced from the end, a deletion goes before an insertion, and that before the rest.

    A column of the table of costs is held as its differences, a bit for each token (Myers, 1999), so that hours of
    text align in seconds.
    """
    places: dict[Token, int] = defaultdict(int)
    for index, token in enumerate(said):
        places[token] |= 1 << index
    ones = (1 << len(said)) - 1
    rises, falls = ones, 0
    deletes, inserts = [ones], [0]
    for token in heard:
        level = (((places[token] & rises) + rises) ^ rises) | places[token] | falls
        dearer, cheaper = falls | (~(level | rises) & ones), rises & level
        inserts.append(dearer)
        dearer = dearer << 1 | 1
        rises, falls = (cheaper << 1 | ~(level | dearer)) & ones, dearer & level & ones
        deletes.append(rises)

    edits: list[tuple[Token | None, Token | None]] = []
    row, column = len(said), len(heard)
    while row or column:
        deleted = row > 0 and bool(deletes[column] >> (row - 1) & 1)
        inserted = not deleted and (row == 0 or bool(inserts[column] >> (row - 1) & 1))
        edits.append((None if inserted else said[row - 1], None if deleted else heard[column - 1]))
        row, column = row - (not inserted), column - (not deleted)
    return edits[::-1]


def aligned_texts(references: Mapping[str, str], hypotheses: Mapping[str, str]) -> dict[str, Edits]:
    """A missing hypothesis is an empty one."""
    edits = {}
    for utt, text in references.items():
        said, heard = tokens(text), tokens(hypotheses.get(utt, ""))
        if max(len(said), len(heard)) > MOST_TOKENS:
            raise UserError(f"'{utt}' has more than {MOST_TOKENS:,} tokens, the limit for one line. Cut it into parts.")
        edits[utt] = align(said, heard)
    return edits


def counts(edits: Edits) -> tuple[int, int, int, int]:
    """Tokens in the reference, substitutions, deletions and insertions."""
    deleted, inserted = (sum(pair[side] is None for pair in edits) for side in (1, 0))
    return len(edits) - inserted, sum(a != b for a, b in edits) - deleted - inserted, deleted, inserted


def pooled(rows: np.ndarray) -> dict[str, Any]:
    """Of (utterances, 4) counts. Without a token in the references the rate is 0, as the official tool has it."""
    n, s, d, i = map(int, rows.sum(axis=0))
    return {"cer": 100 * (s + d + i) / n if n else 0.0, "n": n, "s": s, "d": d, "i": i}


def named_groups(cells: Mapping[str, str]) -> dict[str, str]:
    """An utterance's groups, from its row of a table. `Mild.` and `ｍｉｌｄ` are `mild`."""
    names = {kind: unicodedata.normalize("NFKC", cells[kind]) for kind in GROUPS if cells.get(kind)}
    return {kind: name if kind == "speaker" else name.lower().rstrip(".。") for kind, name in names.items()}


def group_members(utts: Sequence[str], groups: Mapping[str, Mapping[str, str]]) -> dict[str, dict[str, list[int]]]:
    """By kind of group and by name, the places of its utterances."""
    members: dict[str, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    for index, utt in enumerate(utts):
        own = dict(groups.get(utt, {}))
        if {"severity", "scenario"} <= own.keys():
            own["severity_and_scenario"] = f"{own['severity']} {own['scenario']}"
        for kind, name in own.items():
            members[kind][name].append(index)
    return {kind: dict(sorted(found.items())) for kind, found in members.items()}


def cer_scores(edits: Mapping[str, Edits], groups: Mapping[str, Mapping[str, str]]) -> dict[str, Any]:
    """`groups` says of some utterances what their `speaker`, `severity` and `scenario` are."""
    rows = _count_rows(edits)
    members = group_members(list(edits), groups)
    unit, blocks = _resampled_blocks(rows, list(edits), groups)
    interval = ratio_interval(blocks[:, 1:].sum(axis=1), blocks[:, 0])
    by_group = {
        f"by_{kind}": {name: pooled(rows[found[name]]) for name in sorted(found)} for kind, found in members.items()
    }
    return {**pooled(rows), "utterances": len(rows), "interval": interval, "resampled": unit, **by_group}


def compare(
    edits: Mapping[str, Edits], others: Mapping[str, Edits], groups: Mapping[str, Mapping[str, str]]
) -> dict[str, Any]:
    """Another system's answers to the same references. A `difference` above 0 means that it is the worse one."""
    ours, theirs = _count_rows(edits), _count_rows(others)
    unit, blocks = _resampled_blocks(theirs - ours * [0, 1, 1, 1], list(edits), groups)
    more_errors = blocks[:, 1:].sum(axis=1)
    return {
        **pooled(theirs),
        "difference": pooled(blocks)["cer"],
        "difference_interval": ratio_interval(more_errors, blocks[:, 0]),
        "p_value": sign_flip_test(more_errors),
        "resampled": unit,
    }


def _count_rows(edits: Mapping[str, Edits]) -> np.ndarray:
    return np.array([counts(each) for each in edits.values()], dtype=np.int64).reshape(-1, 4)


def _resampled_blocks(
    rows: np.ndarray, utts: list[str], groups: Mapping[str, Mapping[str, str]]
) -> tuple[str, np.ndarray]:
    """A speaker's errors go together, so speakers are what is drawn, where there are enough of them to draw from."""
    speakers = [groups.get(utt, {}).get("speaker", "") for utt in utts]
    names, block_of = np.unique(speakers, return_inverse=True)
    if len(names) < FEWEST_SPEAKERS or not all(speakers):
        return "utterances", rows
    blocks = np.zeros((len(names), 4), np.int64)
    np.add.at(blocks, block_of, rows)
    return "speakers", blocks
