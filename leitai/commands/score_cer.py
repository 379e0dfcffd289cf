"""`leitai score cer`."""

import json
import re
import sys
import unicodedata
from argparse import Namespace
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from leitai.data.groups import groups_of
from leitai.errors import UserError, some_of
from leitai.files import write_lines
from leitai.metrics.cer import aligned_texts, cer_scores, compare, tokens
from leitai.recognition.reports import error_lines, format_comparison, format_scores
from leitai.recognition.text import STUTTER_MARKUP
from leitai.recognition.text_files import read_hypotheses, read_references, renamed_like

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
    groups, split = groups_of(references, options.groups, options.split, options.encoding)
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
