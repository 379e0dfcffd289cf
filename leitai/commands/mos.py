"""`leitai mos`: the ratings that listeners saved, as mean opinion scores."""

import json
import sys
from argparse import Namespace
from pathlib import Path
from typing import Any

from leitai.commands.listen import KEY_FILE, LISTENING_FORMAT_VERSION
from leitai.errors import UserError
from leitai.files import read_json
from leitai.metrics.opinion import Rating, opinion_scores
from leitai.recognition.reports import interval_text
from leitai.terminal import aligned

SCALE = range(1, 6)


def mean_opinions(options: Namespace) -> int:
    key_file = options.test / KEY_FILE if options.test.is_dir() else options.test
    if not key_file.is_file() or "clips" not in (key := read_json(key_file, LISTENING_FORMAT_VERSION)):
        raise UserError(f"{options.test} holds no {KEY_FILE}. Name the --out folder of `leitai listen` first.")
    places = options.ratings or [key_file.parent]
    files = [file for path in places for file in (_ratings_in(path) if path.is_dir() else [path])]
    saved = sorted((_read(file, key) for file in files), key=lambda own: own["saved"])
    # A listener may save more than once.
    latest = {own["listener"]: own["ratings"] for own in saved}
    ratings = [
        Rating(key["clips"][clip]["system"], listener, key["clips"][clip]["item"], score)
        for listener, own in latest.items()
        for clip, score in own.items()
    ]
    if not ratings:
        raise UserError(f"there are no ratings. Name the files that listeners saved, or put them in {key_file.parent}.")
    if unfinished := sum(len(own) < len(key["clips"]) for own in latest.values()):
        print(
            f"note: {unfinished} of {len(latest)} listener(s) did not finish. What they rated counts.", file=sys.stderr
        )
    if len(latest) == 1:
        print("note: with one listener, the intervals say nothing of how others would rate", file=sys.stderr)
    systems = opinion_scores(ratings)
    if options.json:
        print(json.dumps({"systems": systems}, ensure_ascii=False))
        return 0
    rows = [["system", "MOS", "95% interval", "behind the best", "ratings", "listeners"]]
    for name, own in systems.items():
        intervals = map(interval_text, (own["interval"], own["behind_best_interval"]))
        rows.append([name, f"{own['mos']:.2f}", *intervals, str(own["ratings"]), str(own["listeners"])])
    print(aligned(rows))
    return 0


def _ratings_in(folder: Path) -> list[Path]:
    """Whatever they have been renamed to."""
    files = sorted(folder.rglob("[!.]*.json"))
    return [file for file in files if file.name.startswith("ratings-") or b'"listener":' in file.read_bytes()]


def _read(file: Path, key: dict[str, Any]) -> dict[str, Any]:
    own = read_json(file, LISTENING_FORMAT_VERSION)
    if not all(
        isinstance(own.get(name), kind) for name, kind in (("ratings", dict), ("listener", str), ("saved", str))
    ):
        raise UserError(f"{file} was not saved by a listening page. Leave it out.")
    if own.get("test") != key["test"]:
        raise UserError(f"{file} holds the ratings of another test than this key's. Leave it out.")
    for clip, score in own["ratings"].items():
        if clip not in key["clips"] or score not in SCALE:
            raise UserError(f"{file} gives '{clip}' the rating {score!r}. Expected a clip of the test, and 1 to 5.")
    return own
