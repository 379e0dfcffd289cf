"""A Kaldi data directory as a corpus, or a folder of them named train*, dev* and test*."""

import math
import os
from collections.abc import Collection, Iterable
from pathlib import Path

from leitai.audio import AudioSource
from leitai.data.corpus import ONLY_REFERENCE, Corpus, ReadOptions, Utterance
from leitai.data.rttm import read_rttm
from leitai.data.splits import split_of_folder
from leitai.errors import UserError, nearest
from leitai.files import numbered_lines
from leitai.metrics.timeline import Segment

DESCRIPTION = "a Kaldi data directory, or a folder of them named train, dev and test"
# What `--label label`, the default, looks for.
LABEL_COLUMNS = ("label", "lang", "dialect", "subdialect")
NOT_COLUMNS = ("utt2spk", "spk2utt", "utt2dur", "utt2num_frames")

Mapping = dict[str, tuple[str, str]]  # key -> (value, origin)


def matches(path: Path) -> bool:
    return (path / "wav.scp").is_file() or bool(_split_folders(path))


def read(path: Path, options: ReadOptions) -> Corpus:
    if (path / "wav.scp").is_file():
        return Corpus(path, "kaldi", _read_folder(path, "", options), references=_references([path], options))
    folders = _split_folders(path)
    utterances = [u for folder, split in folders.items() for u in _read_folder(folder, split, options)]
    notes = [f"{folder.name} is read as {split}" for folder, split in folders.items() if folder.name != split]
    unread = [scp.parent.name for scp in sorted(path.glob("*/wav.scp")) if scp.parent not in folders]
    notes += [f"{name} is not read: its name does not start with train, dev or test" for name in unread]
    return Corpus(path, "kaldi", utterances, notes=notes, references=_references(folders, options))


def _references(folders: Iterable[Path], options: ReadOptions) -> dict[str, dict[str, list[Segment]]]:
    files = [folder / "rttm" for folder in folders if not options.label and (folder / "rttm").is_file()]
    turns = {name: segments for file in files for name, segments in read_rttm(file, options.encoding).items()}
    return {ONLY_REFERENCE: turns} if files else {}


def _split_folders(path: Path) -> dict[Path, str]:
    folders = [scp.parent for scp in sorted(path.glob("*/wav.scp"))]
    return {folder: split for folder in folders if (split := split_of_folder(folder.name))}


def _read_mapping(path: Path, encoding: str) -> Mapping:
    mapping: Mapping = {}
    for origin, line in numbered_lines(path, encoding):
        key, *value = line.split(maxsplit=1)
        if key in mapping:
            raise UserError(f"{origin}: the id '{key}' is repeated from {mapping[key][1]}. Make ids unique.")
        mapping[key] = ("".join(value), origin)
    return mapping


def _read_folder(folder: Path, split: str, options: ReadOptions) -> list[Utterance]:
    recordings = _read_recordings(folder, options)
    if (folder / "segments").is_file():
        segments = _read_mapping(folder / "segments", options.encoding)
        utterances = [_segment(utt, *fields, recordings) for utt, fields in segments.items()]
    else:
        utterances = [Utterance(key, audio, origin, recording=key) for key, (audio, origin) in recordings.items()]

    names = {file.name for file in folder.iterdir() if file.is_file() and not file.suffix}
    column_files = sorted(n for n in names if n.startswith(("utt2", "spk2")) and n not in NOT_COLUMNS)
    files = {n: _read_mapping(folder / n, options.encoding) for n in (*column_files, "utt2spk", "text") if n in names}
    label = options.label and _label_column(folder, options.label, [name[4:] for name in column_files])

    def lookup(name: str, key: str) -> str:
        return files.get(name, {}).get(key, ("", ""))[0]

    for utterance in utterances:
        utterance.speaker = lookup("utt2spk", utterance.id)
        if "utt2spk" in files and not utterance.speaker:
            raise UserError(f"{utterance.origin}: '{utterance.id}' is not in {folder / 'utt2spk'}. Add it there.")
        utterance.text = lookup("text", utterance.id)
        for name in column_files:
            if value := lookup(name, utterance.speaker if name.startswith("spk") else utterance.id):
                utterance.columns[name[4:]] = value
        utterance.split = utterance.columns.pop("split", split)
        utterance.label = utterance.columns.get(label, "")
    if options.transcripts:
        listed = {utterance.id for utterance in utterances}
        for utt, (_, origin) in files.get("text", {}).items():
            if utt not in listed:
                raise UserError(f"{origin}: '{utt}' has no audio in wav.scp or segments. Add it, or remove the line.")
    elif not options.label:  # a recording without segments is still one to diarize
        segmented = {utterance.recording for utterance in utterances}
        rest = {key: found for key, found in recordings.items() if key not in segmented}
        utterances += [
            Utterance(key, audio, origin, recording=key, split=split) for key, (audio, origin) in rest.items()
        ]
    return utterances


def _label_column(folder: Path, asked: str, columns: Collection[str]) -> str:
    for name in LABEL_COLUMNS if asked == "label" else (asked,):
        if name in columns:
            return name
    hint = nearest(asked, columns) + " Choose it with --label." if columns else "Add one, or utt2lang."
    raise UserError(f"{folder} has no utt2{asked} or spk2{asked}. {hint}")


def _read_recordings(folder: Path, options: ReadOptions) -> dict[str, tuple[AudioSource, str]]:
    # Kaldi's relative paths start where the recipe runs, which is the folder itself, one above it, or here.
    bases = [folder, *folder.parents, Path.cwd()]
    base = None
    recordings = {}
    for key, (location, origin) in _read_mapping(folder / "wav.scp", options.encoding).items():
        if not location:
            raise UserError(f"{origin}: expected an id and a path, found only '{key}'")
        if location.endswith("|"):
            if not options.allow_commands:
                raise UserError(f"{origin} is a command. If you trust this file, run it with --allow-commands.")
            recordings[key] = (AudioSource(location[:-1].strip(), is_command=True), origin)
            continue
        path = Path(location.strip('"').replace("\\", "/")).expanduser()
        if base is None and not path.is_absolute():
            base = next((candidate for candidate in bases if (candidate / path).is_file()), None)
        absolute = os.path.abspath((base or folder) / path)  # noqa: PTH100 - links keep their names
        recordings[key] = (AudioSource(absolute, pcm_format=options.pcm_format), origin)
    return recordings


def _segment(utt: str, fields: str, origin: str, recordings: dict[str, tuple[AudioSource, str]]) -> Utterance:
    try:
        recording, start, end, *channel = fields.split()
        if len(channel) > 1 or not (0 <= float(start) < math.inf and math.isfinite(float(end))):
            raise ValueError
        return Utterance(
            utt,
            recordings[recording][0],
            origin,
            start=float(start),
            end=None if float(end) == -1 else float(end),
            channel=int(channel[0]) if channel else None,
            recording=recording,
        )
    except ValueError:
        raise UserError(f"{origin}: expected 'utterance recording start end', with times in seconds") from None
    except KeyError:
        raise UserError(f"{origin}: the recording '{recording}' is not in wav.scp. Add it there.") from None
