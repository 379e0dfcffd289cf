"""The CCF AATC 2025 separation release, at any depth, and the baseline's CSV of it.

sample-000001/mixture.wav, source1.wav ...                 simulated: the sources add up to the mixture
<scene>/array/mixture-*.wav, <scene>/source/source-1.wav ...   recorded: the sources are what loudspeakers played
"""

import re
from collections import defaultdict
from pathlib import Path

from leitai.audio import AudioSource, find_audio
from leitai.data.corpus import Corpus, ReadOptions, Utterance
from leitai.data.delimited import read_table
from leitai.data.splits import split_of_folder
from leitai.errors import UserError
from leitai.runtime.spectra import SOURCES
from leitai.separation.columns import GROUP, MIXTURE, PLACE, RECORDED, ROLE, STEM
from leitai.separation.folders import MIXTURE_FILE, is_mixture, source_number
from local.lists import listed_file

DESCRIPTION = "folders with mixture.wav and source1.wav ..., or with array/ and source/; or the baseline's CSV"
LIST_SUFFIX = ".csv"
MIXTURE_COLUMN = "mix_wav"
ARRAY_FOLDER, FEED_FOLDER = "array", "source"

Located = tuple[Path, str]  # a file, and its origin for messages


def matches(path: Path) -> bool:
    if path.is_file():
        # Whatever the encoding, a header's ASCII letters are in its first bytes.
        return MIXTURE_COLUMN.encode() in path.read_bytes()[:4096].replace(b"\0", b"").lower()
    return any(map(_scene_of_mixture, find_audio(path)))


def read(path: Path, options: ReadOptions) -> Corpus:
    corpus = Corpus(path, "ccf", [])
    (_read_list if path.is_file() else _read_folders)(corpus, options)
    return corpus


def _scene_of_mixture(file: Path) -> Path | None:
    if file.parent.name.lower() == ARRAY_FOLDER and file.stem.lower().startswith("mixture"):
        return file.parent.parent
    return file.parent if is_mixture(file) else None


def _read_folders(corpus: Corpus, options: ReadOptions) -> None:
    mixtures: dict[Path, list[Located]] = defaultdict(list)
    stems: dict[Path, dict[int, Located]] = defaultdict(dict)
    for file in find_audio(corpus.path):
        if scene := _scene_of_mixture(file):
            mixtures[scene].append((file, str(file)))
        elif (place := source_number(file)) is not None:
            scene = file.parent.parent if file.parent.name.lower() == FEED_FOLDER else file.parent
            if not 1 <= place <= SOURCES or place in stems[scene]:
                raise UserError(
                    f"{file}: a mixture has sources 1 to {SOURCES}, each once. Rename this file, or move it away."
                )
            stems[scene][place] = file, str(file)
    for scene in sorted(stems.keys() - mixtures.keys()):
        mixtures[scene] = [(scene / MIXTURE_FILE, str(scene))]  # it is then reported as missing
    for scene, found in mixtures.items():
        parts = scene.relative_to(corpus.path).parts if scene.is_relative_to(corpus.path) else ()
        split = next(filter(None, map(split_of_folder, (*parts, corpus.path.name))), "")
        _add_scene(corpus, "/".join(parts) or scene.name, found, stems[scene], split, options)
    if any(utterance.split for utterance in corpus.utterances):
        for utterance in corpus.utterances:
            utterance.split = utterance.split or "train"


def _read_list(corpus: Corpus, options: ReadOptions) -> None:
    table = read_table(corpus.path, [MIXTURE_COLUMN], options.encoding)
    if table is None:
        raise UserError(f"{corpus.path} has no header with a '{MIXTURE_COLUMN}' column.")
    scenes: dict[object, tuple[str, list[Located], dict[int, Located]]] = {}
    for number, row in enumerate(table.rows, start=1):
        if not row[MIXTURE_COLUMN]:
            raise UserError(f"{row.origin}: the '{MIXTURE_COLUMN}' cell is empty. Fill it, or delete the row.")
        cells = {place: row[f"s{place}_wav"] for place in range(1, SOURCES + 1) if row[f"s{place}_wav"]}
        stems = {place: (listed_file(corpus.path, cell), row.origin) for place, cell in cells.items()}
        name = "item" + re.sub(r"\W", "_", row["id"] or str(number))
        # Several recordings of the same sources are one scene, and stay in one split.
        scene = scenes.setdefault(tuple(cells.items()) or number, (name, [], stems))
        scene[1].append((listed_file(corpus.path, row[MIXTURE_COLUMN]), row.origin))
    split = next(filter(None, map(split_of_folder, re.split(r"[-_. ]", corpus.path.stem))), "")
    for name, mixtures, stems in scenes.values():
        _add_scene(corpus, name, mixtures, stems, split, options)


def _add_scene(
    corpus: Corpus, name: str, mixtures: list[Located], stems: dict[int, Located], split: str, options: ReadOptions
) -> None:
    def add(utt: str, file: Path, origin: str, columns: dict[str, str]) -> None:
        audio = AudioSource(str(file), pcm_format=options.pcm_format)
        corpus.utterances.append(
            Utterance(utt, audio, origin, speaker=name, split=split, columns={GROUP: name, **columns})
        )

    for file, origin in mixtures:
        recorded = {RECORDED: "yes"} if file.parent.name.lower() == ARRAY_FOLDER else {}
        add(f"{name}/{file.stem}" if len(mixtures) > 1 else name, file, origin, {ROLE: MIXTURE, **recorded})
    for place, (file, origin) in stems.items():
        add(f"{name}/source{place}", file, origin, {ROLE: STEM, PLACE: str(place)})
