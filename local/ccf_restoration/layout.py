"""The CCF AATC 2025 restoration release: folders in which all versions of an utterance share a file name."""

import json
from pathlib import Path, PurePosixPath

from leitai.audio import AudioSource, find_audio
from leitai.data.corpus import Corpus, ReadOptions, Utterance
from leitai.data.splits import split_of_folder
from leitai.errors import UserError, some_of
from leitai.files import numbered_lines
from leitai.restoration.columns import CLEAN, KIND

DESCRIPTION = "a folder with clean/ and noisy/, the folder above train_v1/ and the dev set, or train_v1.jsonl"
LIST_SUFFIX = ".jsonl"
KINDS = {"noisy": "noisy", "encoded": "coded", "generated": "processed"}
DEV_PAIRS = 500


def matches(path: Path) -> bool:
    return path.suffix.lower() == LIST_SUFFIX if path.is_file() else bool(_parts(path))


def read(path: Path, options: ReadOptions) -> Corpus:
    corpus = Corpus(path, "ccf", [])
    if path.is_file():
        _read_list(corpus, options)
        return corpus
    parts = _parts(path)
    for part in parts:
        split = split_of_folder(part.name) or ""
        if not split and len(parts) > 1:
            raise UserError(f"{part} is one of several sets. Start its name with train, dev or test.")
        _read_part(corpus, part, split, options)
    if (path / "train_v1").is_dir():
        corpus.expected_counts = {"dev": DEV_PAIRS}
    return corpus


def _parts(root: Path) -> list[Path]:
    """An archive may unpack into a folder of its own name, so a set can be two levels down."""
    for pattern in ("", "*/", "*/*/"):
        if found := {folder.parent for name in KINDS for folder in root.glob(f"{pattern}{name}/")}:
            return sorted(part for part in found if "__MACOSX" not in part.parts)
    return []


def _read_part(corpus: Corpus, part: Path, split: str, options: ReadOptions) -> None:
    def add(file: Path, **columns: str) -> str:
        utt = f"{part.name}/{file.relative_to(part).as_posix()}"
        source = AudioSource(str(file), pcm_format=options.pcm_format)
        corpus.utterances.append(Utterance(utt, source, str(file), split=split, columns=columns))
        return utt

    def name(file: Path, folder: Path) -> Path:
        return file.relative_to(folder).with_suffix("")

    clean = {name(file, part / "clean"): add(file) for file in find_audio(part / "clean")}
    alone = []
    for folder in (part / "noisy", part / "encoded", *sorted(part.glob("generated/*/"))):
        kind = KINDS[folder.relative_to(part).parts[0]]
        for file in find_audio(folder):
            if original := clean.get(name(file, folder)):
                add(file, **{KIND: kind, CLEAN: original})
            else:
                alone.append(add(file, **{KIND: kind}))
    if alone and clean:
        corpus.notes.append(f"{len(alone)} degraded file(s) have no clean file of their name: {some_of(alone, 3)}")


def _read_list(corpus: Corpus, options: ReadOptions) -> None:
    folder, split = corpus.path.parent, split_of_folder(corpus.path.stem) or ""
    for origin, line in numbered_lines(corpus.path, options.encoding):
        try:
            row = json.loads(line)
            cells = [row["clean"], row["noisy"], *(row.get("other_distortion") or [])]
            paths = [PurePosixPath(cell.replace("\\", "/")) for cell in cells]
        except (ValueError, KeyError, TypeError, AttributeError):
            raise UserError(f"{origin}: expected one JSON object with the paths 'clean' and 'noisy'.") from None
        for index, path in enumerate(paths):
            # The list holds the paths of the machine that made it.
            starts = [place for place, name in enumerate(path.parts[:-1]) if name in ("clean", *KINDS)]
            tail = path.parts[starts[-1] :] if starts else path.parts
            file = folder / path if (folder / path).is_file() else folder.joinpath(*tail)
            columns = {KIND: KINDS.get(tail[0], "noisy"), CLEAN: str(paths[0])} if index else {}
            source = AudioSource(str(file), pcm_format=options.pcm_format)
            corpus.utterances.append(Utterance(str(path), source, origin, split=split, columns=columns))
