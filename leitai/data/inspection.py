"""Checking a corpus's items against their audio. A bad item is listed, and the others go on."""

import json
import re
from collections import Counter
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import lhotse
from lhotse.cut.data import DataCut

from leitai.audio import AudioError, AudioInfo, AudioSource, inspect_audio
from leitai.data.corpus import Utterance
from leitai.data.manifests import make_cut
from leitai.data.summary import PROBLEMS_FILE
from leitai.errors import UserError
from leitai.files import write_lines, write_text

# Times are typed to a few decimals, and decoders differ by a frame.
END_TOLERANCE_SECONDS = 0.06
SHORTEST_SECONDS = 0.001
PROBLEMS_SHOWN = 10


class Inspection:
    def __init__(self, audio: Iterable[AudioSource], threads: int = 1) -> None:
        sources = list(dict.fromkeys(audio))
        self.dependencies = [_file_state(source.location) for source in sources if not source.is_command]
        with ThreadPoolExecutor(threads) as pool:
            self.found = dict(zip(sources, pool.map(_inspect, sources), strict=True))
        self.recording_ids = _recording_ids(sources)
        self.problems: list[str] = []

    def cut(self, utterance: Utterance) -> DataCut | None:
        """None for an item that cannot be used."""
        info = self.found[utterance.audio]
        if isinstance(info, AudioInfo) and not _segment_problem(utterance, info):
            cut = make_cut(utterance, self.recording_ids[utterance.audio], info)
            lhotse.validate(cut)
            return cut
        self.leave_out(utterance, info if isinstance(info, str) else _segment_problem(utterance, info))
        return None

    def leave_out(self, utterance: Utterance, problem: str | None) -> None:
        self.problems.append(f"{utterance.origin}: '{utterance.id}' is left out: {problem}")

    def depend_on(self, files: Iterable[Path]) -> None:
        self.dependencies += [_file_state(str(file)) for file in files]

    def show_problems(self) -> None:
        for problem in self.problems[:PROBLEMS_SHOWN]:
            print(f"warning: {problem}")

    def record(self, folder: Path) -> None:
        write_text(folder / "depends.json", json.dumps(self.dependencies))
        if self.problems:
            write_lines(folder / PROBLEMS_FILE, self.problems)


def check_ids(utterances: list[Utterance]) -> None:
    by_id: dict[str, Utterance] = {}
    for utterance in utterances:
        if re.search(r"[\t\r\n]", utterance.id + utterance.label):
            raise UserError(f"{utterance.origin}: an id or a label holds a tab or a line break. Remove it.")
        other = by_id.setdefault(utterance.id, utterance)
        if other is not utterance:
            raise UserError(
                f"{utterance.origin}: the id '{utterance.id}' is repeated from {other.origin}. "
                "Remove one, or give each its own id."
            )


def _inspect(source: AudioSource) -> AudioInfo | str:
    try:
        return inspect_audio(source)
    except AudioError as error:
        return str(error)


def _segment_problem(utterance: Utterance, info: AudioInfo) -> str | None:
    end = info.seconds if utterance.end is None else utterance.end
    if utterance.start >= info.seconds or end > info.seconds + END_TOLERANCE_SECONDS:
        return (
            f"{utterance.start:g} to {end:g} s runs past the end of {utterance.audio.location}, which has "
            f"{info.seconds:.2f} s. Correct the times, which are in seconds, or replace a truncated file."
        )
    if info.seconds < SHORTEST_SECONDS:
        return f"{utterance.audio.location} holds only {info.samples} sample(s). Replace it, or leave it out."
    if min(end, info.seconds) - utterance.start < SHORTEST_SECONDS:
        return f"it ends at {end:g} s and starts at {utterance.start:g} s. The end is a time, not a duration."
    if not 0 <= (utterance.channel or 0) < info.channels:
        return f"{utterance.audio.location} has no channel {utterance.channel}. Channels count from 0."
    return None


def _file_state(location: str) -> list[str | int]:
    """What the step runner compares, to notice that audio was replaced, mended or removed."""
    try:
        stat = Path(location).stat()
    except OSError:
        return [location]
    return [location, stat.st_size, stat.st_mtime_ns]


def _recording_ids(sources: list[AudioSource]) -> dict[AudioSource, str]:
    stems = {source: "command" if source.is_command else Path(source.location).stem for source in sources}
    uses = Counter(stems.values())
    return {source: stem if uses[stem] == 1 else f"{stem}#{i}" for i, (source, stem) in enumerate(stems.items())}
