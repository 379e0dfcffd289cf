"""`leitai score cder` and `leitai score der`."""

import json
import math
import re
import sys
from pathlib import Path
from typing import Any

from leitai.data.rttm import read_rttm, read_uem
from leitai.errors import UserError, some_of
from leitai.metrics.diarization import diarization_scores
from leitai.metrics.swaps import swap_warnings
from leitai.metrics.timeline import Segment
from leitai.terminal import aligned

Recordings = dict[str, list[Segment]]

# A few early segments may each be longer than the time before them by chance.
FEWEST_TELLING_SEGMENTS = 4
LIKELY_CAUSES = {
    "zero padding": lambda name: re.sub(r"(?<!\d)0+(?=\d)", "", name),
    "letter case": str.casefold,
    "a folder or a file suffix": lambda name: re.sub(r"^.*[/\\]|\.[A-Za-z]\w{1,3}$", "", name),
}


def score_diarization(
    ref: Path, hyp: Path, uem: Path | None, collar: float, ignore_overlap: bool, encoding: str, as_json: bool
) -> int:
    if not 0 <= collar < math.inf:
        raise UserError(f"--collar is {collar}. Give seconds from 0 up, such as 0.25.")
    references, hypotheses = read_rttm(ref, encoding), read_rttm(hyp, encoding)
    if not references:
        raise UserError(f"{ref} has no SPEAKER line, so there is nothing to score against")
    regions = read_uem(uem, encoding) if uem else None
    if regions is not None and (unlisted := [name for name in references if name not in regions]):
        raise UserError(f"{uem} has no line for {some_of(unlisted)}. Add them, or take them out of {ref}.")

    _check_ids(references, hypotheses, ref, hyp)
    for path, recordings in ((ref, references), (hyp, hypotheses)):
        if _holds_end_times(recordings):
            _warn(f"{path} seems to give end times. Field 5 is the duration: write the end minus the start.")

    for warning in swap_warnings(references, hypotheses):
        _warn(warning)

    found = diarization_scores(references, hypotheses, regions, collar, ignore_overlap)
    print(json.dumps(found, ensure_ascii=False) if as_json else _table(found))
    return 0


def _check_ids(references: Recordings, hypotheses: Recordings, ref: Path, hyp: Path) -> None:
    missing = [name for name in references if name not in hypotheses]
    unknown = [name for name in hypotheses if name not in references]
    for cause, plain in LIKELY_CAUSES.items():
        spelt = {plain(name): name for name in missing}
        if name := next((name for name in unknown if plain(name) in spelt), None):
            raise UserError(
                f"'{name}' in {hyp} and '{spelt[plain(name)]}' in {ref} differ only in {cause}. Spell the ids alike."
            )
    if len(missing) == len(references) and unknown:
        raise UserError(
            f"{hyp} and {ref} share no recording: one has '{unknown[0]}', the other '{missing[0]}'. "
            "Spell field 2 alike in both."
        )
    if missing:
        _warn(f"{len(missing)} recording(s) have no hypothesis and count as wholly missed: {some_of(missing)}")
    if unknown:
        _warn(f"{len(unknown)} recording(s) have no reference and are ignored: {some_of(unknown)}")


def _holds_end_times(recordings: Recordings) -> bool:
    segments = [segment for each in recordings.values() for segment in each]
    later_starts = {start for start, _, _ in segments if start}
    return len(later_starts) >= FEWEST_TELLING_SEGMENTS and all(end >= 2 * start for start, end, _ in segments)


def _table(found: dict[str, Any]) -> str:
    rows = [["recording", "CDER", "strict CDER", "DER", "miss", "false alarm", "confusion", "JER"]]
    for name, each in [*found["recordings"].items(), ("overall", found)]:
        scored, *parts = each["seconds"].values()
        shares = [100 * part / scored if scored else None for part in parts]
        rates = [each["cder"], each["cder_strict"], each["der"], *shares, each["jer"]]
        rows.append([name, *("-" if rate is None else f"{rate:.2f}" for rate in rates)])
    overlap = "ignores" if found["ignore_overlap"] else "scores"
    return (
        f"{aligned(rows)}\n\nIn percent. The official CDER overlooks most missed turns; the strict one counts them.\n"
        f"DER {overlap} overlapped speech, with a collar of {found['collar']:g} s on each side of a boundary."
    )


def _warn(message: str) -> None:
    print(f"warning: {message}", file=sys.stderr)
