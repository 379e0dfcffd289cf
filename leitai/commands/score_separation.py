"""`leitai score sisdr`."""

import json
import sys
from argparse import Namespace
from pathlib import Path

from tqdm import tqdm

from leitai.audio import find_audio
from leitai.commands.apply import printable
from leitai.data.kinds import read_kinds
from leitai.errors import UserError, some_of
from leitai.separation.folders import KINDS_FILE, source_files, source_number
from leitai.separation.judging import judge
from leitai.separation.reports import format_scores, summarize


def score_separation(options: Namespace) -> int:
    references, estimates = (_mixtures(folder) for folder in (options.ref, options.hyp))
    if not set(references) & set(estimates):
        raise UserError(
            f"{options.hyp} and {options.ref} share no mixture: one has '{estimates[0]}', the other "
            f"'{references[0]}'. Name their folders alike."
        )
    if extra := sorted(map(str, set(estimates) - set(references))):
        print(f"warning: {len(extra)} mixture(s) have no reference and are ignored: {some_of(extra)}", file=sys.stderr)
    sources = {
        name: [(name / file.stem).as_posix() for file in source_files(options.ref / name)] for name in references
    }
    table, kinds = options.groups or options.ref / KINDS_FILE, {}
    if options.groups or table.is_file():
        kinds = read_kinds(table, options.encoding, {source for own in sources.values() for source in own})
    rows = [
        {
            **judge(options.ref / name, options.hyp / name),
            "name": name.as_posix(),
            "kinds": [kinds.get(source, []) for source in sources[name]],
        }
        for name in tqdm(references, unit="mixture", disable=None, leave=False)
    ]
    found = summarize(rows)
    print(printable(json.dumps(found, ensure_ascii=False) if options.json else format_scores({"all": found})))
    if found["failed"]:
        print(f"error: {len(found['failed'])} mixture(s) are incomplete: {some_of(found['failed'])}", file=sys.stderr)
    return int(bool(found["failed"]))


def _mixtures(folder: Path) -> list[Path]:
    """The folders that hold sources, relative to this one, which may be the only one itself."""
    found = sorted({file.parent.relative_to(folder) for file in find_audio(folder) if source_number(file) is not None})
    if not found:
        reason = "holds no <mixture>/source1.wav" if folder.exists() else "does not exist"
        raise UserError(f"{folder} {reason}. Name the folder above the mixtures' folders.")
    return found
