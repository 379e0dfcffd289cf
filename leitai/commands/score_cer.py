"""`leitai score cer`."""

import json
import re
import sys
import unicodedata
from argparse import Namespace
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from leitai.data.delimited import read_table
from leitai.data.speaker_splits import read_speaker_split, split_names
from leitai.errors import UserError, some_of
from leitai.files import write_lines
from leitai.metrics.cer import GROUPS, aligned_texts, cer_scores, compare, named_groups, tokens
from leitai.recognition.reports import error_lines, format_comparison, format_scores
from leitai.recognition.text import STUTTER_MARKUP
from leitai.recognition.text_files import read_hypotheses, read_references, renamed_like

Groups = dict[str, dict[str, str]]
# The challenge's ids end like 0051/conversation_A_0012.
SPEAKER_AND_SCENARIO = re.compile(r"(?:.*/)?([^/]+)/(conversation|command)[^/]*")
SURPRISES = {
    "▁": "holds ▁, the mark of word pieces, which counts as a letter. Turn pieces into words first",
    "[À-ÖØ-öø-ɏ]": "holds accented letters. The official tokens split a word at each of them",
    STUTTER_MARKUP.pattern: "holds stutter mark-up, which counts as text. Use the recipe's ref.txt",
    "[０-９Ａ-Ｚａ-ｚ]": "holds full-width letters or digits, which match no ordinary ones",
}


def score_cer(options: Namespace) -> int:
    references = read_references(options.ref, options.encoding)
    if not references:
        raise UserError(f"{options.ref} is empty. It needs lines of an id and its text.")
    _warn_of_surprises(options.ref, references)
    inputs = [path.resolve() for path in (options.ref, options.hyp, options.compare, options.groups) if path]
    if options.errors and options.errors.resolve() in inputs:
        raise UserError(f"--errors {options.errors} is one of the inputs. Name another file.")
    groups, split = _groups(references, options)
    hypotheses = _answers(options.hyp, references, options)
    edits = aligned_texts(references, hypotheses)
    found: dict[str, Any] = {**cer_scores(edits, groups), "missing": len(references.keys() - hypotheses.keys())}
    if split:
        found["split"] = split
    if options.compare:
        others = aligned_texts(references, _answers(options.compare, references, options))
        found["compared"] = compare(edits, others, groups)
    if options.errors:
        write_lines(options.errors, error_lines(edits))
    if options.json:
        print(json.dumps(found, ensure_ascii=False))
    else:
        print(format_scores(found) + f"\nSeverities are those of the {split} split." * bool(split))
        if options.compare:
            print(f"\n{format_comparison(found['compared'], options.compare)}")
    return 0


def _answers(path: Path, references: Mapping[str, str], options: Namespace) -> dict[str, str]:
    answers = renamed_like(references, read_hypotheses(path, options.encoding, references))
    unknown = [utt for utt in answers if utt not in references]
    if unknown and len(unknown) == len(answers):
        raise UserError(
            f"{path} and {options.ref} share no id: one has '{unknown[0]}', the other '{next(iter(references))}'. "
            "Put the id first on each line, spelt alike in both, and then a space or a tab."
        )
    if missing := [utt for utt in references if utt not in answers]:
        _warn(
            f"{path} has no line for {len(missing)} id(s): {some_of(missing)}. "
            "They count as deleted, though the official tool would skip them."
        )
    if unknown:
        _warn(f"{len(unknown)} id(s) of {path} have no reference and are ignored: {some_of(unknown)}")
    _warn_of_surprises(path, answers)
    return answers


def _groups(ids: Collection[str], options: Namespace) -> tuple[Groups, str | None]:
    if options.groups:
        groups = _read_groups(options.groups, options.encoding)
        if not groups.keys() & set(ids):
            raise UserError(f"{options.groups} and {options.ref} share no id")
    else:
        matches = {utt: match for utt in ids if (match := SPEAKER_AND_SCENARIO.fullmatch(utt))}
        groups = {utt: {"speaker": match[1], "scenario": match[2]} for utt, match in matches.items()}
    speakers = {own["speaker"] for own in groups.values() if "speaker" in own}
    split = options.split or (None if options.groups or not speakers else _only_fitting_split(speakers))
    listed = read_speaker_split(split) if split else {}
    for own in groups.values():
        if entry := listed.get(own.get("speaker", "")):
            own["severity"] = entry.severity
    if split and not speakers & listed.keys():
        raise UserError(
            f"--split {split} lists none of the speakers. Ids must end like 0051/command_0007, or give --groups."
        )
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


def _warn_of_surprises(path: Path, texts: Mapping[str, str]) -> None:
    everything = "\n".join(texts.values())
    for pattern, what in SURPRISES.items():
        if re.search(pattern, everything):
            _warn(f"{path} {what}.")
    counted = "".join(re.sub(r"(?<=\w)['.-](?=\w)", "", token) for token in set(tokens(everything)))
    if marks := sorted({letter for letter in counted if unicodedata.category(letter)[0] in "PS"} - {"▁"}):
        _warn(f"{path} holds punctuation that the official tokens count: {' '.join(marks[:12])}")


def _warn(message: str) -> None:
    print(f"warning: {message}", file=sys.stderr)
