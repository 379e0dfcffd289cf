"""The corpus as released.

    <dialect>/<dialect>.{train,dev}.mlf
    <dialect>/train/speakerNN/<dialect>_train_speakerNN_NNN.pcm
    <dialect>/dev/speakerNN/{long,short}/<dialect>_dev_speakerNN_NNN.pcm

The judge's test files lie under `dev` too, and have `_test_` in their names.
"""

from pathlib import Path, PurePosixPath

from leitai.audio import AudioSource, find_audio
from leitai.data.corpus import Corpus, ReadOptions, Utterance
from leitai.errors import UserError, some_of
from leitai.files import numbered_lines

DESCRIPTION = "the iFLYTEK release: the folder that holds <dialect>/train/speakerNN/*.pcm"
ROUND_ONE = ("changsha", "hebei", "kejia", "minnan", "nanchang", "shanghai")
ROUND_TWO = (*ROUND_ONE, "hefei", "ningxia", "shan3xi", "sichuan")
UTTERANCES_PER_DIALECT = {"train": 6000, "dev": 500, "test": 500}


def matches(path: Path) -> bool:
    return any(path.glob("*/train/speaker*"))


def read(path: Path, options: ReadOptions) -> Corpus:
    if options.label != "label":
        raise UserError(f"--label {options.label}: the release labels only dialects. List its files in a table.")
    folders = sorted(f for f in path.iterdir() if any((f / part).is_dir() for part in UTTERANCES_PER_DIALECT))
    utterances = [u for folder in folders if folder.name[0] != "." for u in _read_dialect(folder, options)]
    dialects = {utterance.label for utterance in utterances}
    official = ROUND_ONE if dialects <= set(ROUND_ONE) else ROUND_TWO
    notes = []
    if absent := sorted(set(official) - dialects):
        notes.append(f"of the release's {len(official)} dialects, these are absent: {some_of(absent, 10)}")
    if untranscribed := [u.id for u in utterances if u.split == "train" and "phones" not in u.columns]:
        notes.append(f"{len(untranscribed)} training files have no phones in an .mlf: {some_of(untranscribed, 2)}")
    expected = {split: count * len(official) for split, count in UTTERANCES_PER_DIALECT.items()}
    return Corpus(path, "iflytek", utterances, expected, notes)


def _read_dialect(folder: Path, options: ReadOptions) -> list[Utterance]:
    dialect, utterances = folder.name, []
    phones = {utt: p for mlf in sorted(folder.glob("[!.]*.mlf")) for utt, p in read_mlf(mlf, options.encoding).items()}
    for part in UTTERANCES_PER_DIALECT:
        for file in find_audio(folder / part):
            # A WAV beside its PCM is a copy that somebody made to listen to.
            if file.suffix.lower() != ".pcm" and file.with_suffix(".pcm").exists():
                continue
            speaker, *below = file.parts[len(folder.parts) + 1 :]
            if not below:
                raise UserError(f"{file} is in no speaker's folder. Move it into its speakerNN.")
            columns = {"length_class": below[0]} if below[0] in ("long", "short") else {}
            if file.stem in phones:
                columns["phones"] = " ".join(phones[file.stem])
            utterances.append(
                Utterance(
                    id=file.stem,
                    audio=AudioSource(str(file), pcm_format=options.pcm_format),
                    origin=str(file.parent),
                    speaker=f"{dialect}_{speaker}",  # the numbers repeat in each dialect
                    split="test" if "_test_" in file.name else part,
                    label=dialect,
                    columns=columns,
                )
            )
    return utterances


def read_mlf(path: Path, encoding: str = "utf-8") -> dict[str, list[str]]:
    """An HTK master label file: for each utterance a quoted name, a phone a line, and a full stop."""
    transcripts: dict[str, list[str]] = {}
    current = None
    for origin, line in numbered_lines(path, encoding):
        if line.startswith('"'):
            utt = PurePosixPath(line.strip('"').replace("\\", "/")).stem
            if utt in transcripts:
                raise UserError(f"{origin}: the id '{utt}' is repeated. Keep one transcript for it.")
            current = transcripts[utt] = []
        elif line in (".", "#!MLF!#"):
            current = None
        elif current is None:
            raise UserError(f"{origin}: expected a quoted name such as \"*/utterance.lab\", found '{line}'")
        else:
            fields = line.split()
            phone = fields[2] if len(fields) > 2 and fields[0].isdigit() else fields[0]  # HTK allows times first
            if phone not in ("<s>", "</s>"):
                current.append(phone)
    return transcripts
