"""`leitai score restoration`."""

import json
import os
import sys
from argparse import Namespace
from pathlib import Path

from tqdm import tqdm

from leitai.audio import find_audio
from leitai.commands.apply import MOST_THREADS, printable
from leitai.data.kinds import read_kinds
from leitai.errors import UserError, some_of
from leitai.restoration.judging import Judge
from leitai.restoration.reports import describe_measures, format_scores, summarize


def score_restoration(options: Namespace) -> int:
    references, estimates = (_by_name(path) for path in (options.ref, options.hyp))
    if options.ref.is_file() and options.hyp.is_file():
        estimates = dict.fromkeys(references, options.hyp)
    if references.keys().isdisjoint(estimates):
        raise UserError(
            f"{options.hyp} and {options.ref} share no file name: one has '{next(iter(estimates))}', the other "
            f"'{next(iter(references))}'. Name them alike."
        )
    if extra := [name for name in estimates if name not in references]:
        print(f"warning: {len(extra)} file(s) have no reference and are ignored: {some_of(extra)}", file=sys.stderr)
    kinds = read_kinds(options.groups, options.encoding, references) if options.groups else {}
    judge, rows = Judge(options.whisper, min(os.cpu_count() or 1, MOST_THREADS)), []
    for name, file in tqdm(references.items(), unit="file", disable=None, leave=False):
        row = judge(file, estimates[name]) if name in estimates else judge.failed(f"{options.hyp} does not have it")
        rows.append({**row, "name": name, "kinds": kinds.get(name, [])})
    found = summarize(rows, options.whisper)
    table = "\n".join([format_scores(found, "all"), *describe_measures(found)])
    print(printable(json.dumps(found, ensure_ascii=False) if options.json else table))
    if found["failed"]:
        print(f"error: {len(found['failed'])} file(s) could not be scored: {some_of(found['failed'])}", file=sys.stderr)
    return int(bool(found["failed"]))


def _by_name(path: Path) -> dict[str, Path]:
    """The suffix does not count, so that a.wav can be scored against a.flac."""
    if path.is_file():
        return {printable(path.stem): path}
    found: dict[str, Path] = {}
    for file in find_audio(path):
        other = found.setdefault(printable(file.relative_to(path).with_suffix("").as_posix()), file)
        if other != file:
            raise UserError(f"{other} and {file} differ only in their suffix. Keep one.")
    if not found:
        raise UserError(f"{path} {'holds no audio files' if path.exists() else 'does not exist'}. Check the path.")
    return found
