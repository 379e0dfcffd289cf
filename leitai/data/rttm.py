"""Who spoke when (RTTM), and which times are scored (UEM)."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

from leitai.errors import UserError
from leitai.files import numbered_lines, write_lines
from leitai.metrics.timeline import Segment, Span

COMMENT_MARKS = (";", "#")
# NIST's record types that are not a speaker's turn.
OTHER_RECORDS = frozenset({
    "A/P", "CB", "EDIT", "FILLER", "IP", "LEXEME", "NO_RT_METADATA", "NON-LEX", "NON-SPEECH", "NOSCORE", "SEGMENT",
    "SPKR-INFO", "SU",
})  # fmt: skip
RTTM_LINE = "SPEAKER <recording> 1 <start> <duration> <NA> <NA> <speaker> <NA> <NA>"


def read_rttm(path: Path, encoding: str = "utf-8") -> dict[str, list[Segment]]:
    """A file, or a folder of `.rttm` files. Recordings and segments keep their order, on which CDER can depend."""
    return read_rttm_files(_rttm_files(path), encoding)


def read_rttm_files(files: Sequence[Path], encoding: str) -> dict[str, list[Segment]]:
    recordings: dict[str, list[Segment]] = {}
    file_of: dict[str, Path] = {}
    for file in files:
        for origin, line in numbered_lines(file, encoding):
            fields = _fields(line)
            if line.startswith(COMMENT_MARKS) or fields[0].upper() in OTHER_RECORDS:
                continue
            if not 8 <= len(fields) <= 10:
                raise UserError(f"{origin} has {len(fields)} fields. Write '{RTTM_LINE}', with no space in a name.")
            recording, start = fields[1], _seconds(fields[3], "start", origin)
            if file_of.setdefault(recording, file) is not file:
                raise UserError(f"{origin}: '{recording}' is in {file_of[recording]} too. Keep one of the files.")
            end = start + _seconds(fields[4], "duration", origin)
            recordings.setdefault(recording, []).append((start, end, fields[7]))
    return recordings


def rttm_name(text: str) -> str:
    """Spaces separate the fields, so a name cannot hold any."""
    return "_".join(text.split())


def recording_names(files: Sequence[Path], given: Sequence[str] | None = None) -> list[str]:
    """Where none is given, a file's name without its suffix, with as much more as it takes to tell files apart."""
    parts = [file.absolute().with_suffix("").parts[1:] for file in files]
    names = [rttm_name(name or own[-1]) for name, own in zip(given or [""] * len(files), parts, strict=True)]
    for depth in range(2, max(map(len, parts), default=0) + 1):
        uses, twins = Counter(names), Counter(parts)
        for index, own in enumerate(parts):
            if uses[names[index]] > 1 and not (given and given[index]):
                names[index] = rttm_name(
                    files[index].name if twins[own] == uses[names[index]] else "_".join(own[-depth:])
                )
    return names


def rttm_lines(recordings: Mapping[str, Sequence[Segment]]) -> list[str]:
    """Ten fields and single spaces, the only form that both official scorers read."""
    return [
        f"SPEAKER {rttm_name(recording)} 1 {start:.6f} {end - start:.6f} <NA> <NA> {rttm_name(speaker)} <NA> <NA>"
        for recording, segments in recordings.items()
        for start, end, speaker in segments
    ]


def write_rttm(path: Path, recordings: Mapping[str, Sequence[Segment]]) -> None:
    write_lines(path, rttm_lines(recordings))


def read_uem(path: Path, encoding: str = "utf-8") -> dict[str, list[Span]]:
    regions: dict[str, list[Span]] = {}
    for origin, line in numbered_lines(path, encoding):
        if line.startswith(COMMENT_MARKS):
            continue
        if len(fields := _fields(line)) != 4:
            raise UserError(f"{origin} has {len(fields)} fields. Write '<recording> 1 <start> <end>'.")
        start, end = _seconds(fields[2], "start", origin), _seconds(fields[3], "end", origin)
        if end <= start:
            raise UserError(f"{origin}: the end is not after the start. A UEM holds end times, not durations.")
        regions.setdefault(fields[0], []).append((start, end))
    return regions


def _rttm_files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    files = sorted(file for file in path.iterdir() if file.suffix.lower() == ".rttm" and not file.name.startswith("."))
    if not files:
        raise UserError(f"{path} holds no .rttm file. Name the folder that does, or one file.")
    return files


def _fields(line: str) -> list[str]:
    """Where tabs separate all of an RTTM line's fields, a name may hold spaces and an unused field may be empty."""
    cells = line.split("\t")
    if len(cells) >= 8 and all(cells[:5]) and cells[7]:
        return [cell.strip() for cell in cells]
    return line.split()


def _seconds(text: str, name: str, origin: str) -> float:
    try:
        seconds = float(text)
    except ValueError:
        seconds = math.nan
    if not 0 <= seconds < math.inf:
        raise UserError(f"{origin}: the {name} is '{text}'. Write seconds from 0 up, with a decimal point, as in 12.5.")
    return seconds
