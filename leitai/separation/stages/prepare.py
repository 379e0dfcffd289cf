"""Stage 1 for separation: a cut for each utterance and solo, and for each mixture and source that a corpus has."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from leitai.data.corpus import Corpus, Utterance
from leitai.data.inspection import Inspection, check_ids
from leitai.data.manifests import write_sets
from leitai.data.provenance import check_files_apart, corpus_facts, give_splits
from leitai.data.splits import SPLITS, assign_splits
from leitai.errors import UserError
from leitai.runtime.spectra import SOURCES
from leitai.separation.columns import GROUP, INSTRUMENT, MIXTURE, PLACE, RECORDED, ROLE, SPEECH, STEM
from leitai.terminal import aligned

CLASS_COLUMNS = ("class", "instrument", "label")
NO_SPLIT_NOTE = "it names no splits, and there is other audio to train on, so all of it is test"


def prepare_separation(
    corpora: Sequence[Corpus],
    solos: Sequence[Corpus],
    folder: Path,
    about: dict[str, object],
    training: bool = True,
    threads: int = 1,
) -> None:
    """`corpora` hold speech or mixtures, and `solos` instruments. Each is split on its own."""
    every, notes = [*corpora, *solos], []
    has_material = any(not _has_mixtures(corpus) or _trains(corpus) for corpus in every)
    unsplit = [corpus for corpus in every if _has_mixtures(corpus) and not _names_splits(corpus)]
    for number, corpus in enumerate(every, start=1):
        check_ids(corpus.utterances)
        if _has_mixtures(corpus):
            own = _split_scenes(corpus, training, has_material)
        else:
            own = _split_solos(corpus, training) if number > len(corpora) else _split_speech(corpus, training)
        notes += [f"{corpus.path.name}: {note}" for note in corpus.notes + own]
        for utterance in corpus.utterances if number > 1 else ():
            utterance.id = f"{number}/{utterance.id}"
            if utterance.columns[ROLE] != INSTRUMENT:  # a violin is one class in all corpora
                utterance.columns[GROUP] = f"{number}/{utterance.columns[GROUP]}"
    check_files_apart(every)
    utterances = [u for corpus in every for u in corpus.utterances if training or u.split != "train"]
    check_ids(utterances)

    inspection = Inspection((utterance.audio for utterance in utterances), threads)
    cuts = {utterance.id: cut for utterance in utterances if (cut := inspection.cut(utterance))}
    inspection.show_problems()
    broken = {u.columns[GROUP] for u in utterances if u.columns[ROLE] == STEM and u.id not in cuts}
    usable = [u for u in utterances if u.id in cuts and not (u.columns[ROLE] == MIXTURE and u.columns[GROUP] in broken)]
    if not usable:
        raise UserError(f"{corpora[0].path} has no usable dev or test audio to separate")
    for split in ("train", "dev") if training else ():
        if (count := distinct_sources([u.columns for u in usable if u.split == split])) < SOURCES:
            raise UserError(
                f"a mixture takes {SOURCES} different talkers or instruments, and {split} has {count}. "
                "Add speakers, or name solo recordings with --instruments."
            )
    # A held-out mixture whose audio is unusable stays in the score, as a failure.
    kept = {utterance.id for utterance in usable}
    held_out = [u for u in utterances if u.columns[ROLE] == MIXTURE and u.split != "train"]
    facts = {**corpus_facts(corpora[0], every[1:], training), **about}
    stems = Counter(u.columns[GROUP] for u in utterances if u.columns[ROLE] == STEM)
    facts["lost_mixtures"] = [
        [u.id, u.split, RECORDED in u.columns, stems[u.columns[GROUP]]] for u in held_out if u.id not in kept
    ]
    # Only mixtures that name no splits can be trained on in one run, and be test in another.
    at_risk = (corpus for corpus in unsplit if _trains(corpus) or not training)
    facts |= {"digest": " ".join(_digest(corpus, kept) for corpus in at_risk), "all_test": not training}
    write_sets(folder, [cuts[utt] for utt in kept], {u.id: u.split for u in usable}, facts)
    inspection.record(folder)

    rows = [["set", "talkers", "hours", "instruments", "hours", "mixtures", "hours"]]
    for split in (split for split in SPLITS if any(utterance.split == split for utterance in usable)):
        rows.append([split])
        for role in (SPEECH, INSTRUMENT, MIXTURE):
            members = [u for u in usable if (u.split, u.columns[ROLE]) == (split, role)]
            count = len(members if role == MIXTURE else {u.columns[GROUP] for u in members})
            rows[-1] += [str(count), f"{sum(cuts[u.id].duration for u in members) / 3600:.2f}"]
    print("\n".join([aligned(rows), *(f"note: {note}" for note in notes)]))


def distinct_sources(columns: Sequence[dict[str, str]]) -> int:
    """The most that one mixture could hold. Stems are mixed only with each other, since their kind is unknown."""
    groups = {(own[ROLE], own[GROUP]) for own in columns if own[ROLE] in (SPEECH, INSTRUMENT)}
    return max(len(groups), sum(own[ROLE] == STEM for own in columns))


def _has_mixtures(corpus: Corpus) -> bool:
    return corpus.layout == "ccf"


def _trains(corpus: Corpus) -> bool:
    return any(utterance.split == "train" for utterance in corpus.utterances)


def _names_splits(corpus: Corpus) -> bool:
    return any(utterance.split for utterance in corpus.utterances)


def _digest(corpus: Corpus, kept: set[str]) -> str:
    """Of its first file, since every set of the release has the same names."""
    first = next((Path(utterance.audio.location) for utterance in corpus.utterances if utterance.id in kept), None)
    return hashlib.sha256(first.read_bytes()).hexdigest()[:16] if first else ""


def _split_scenes(corpus: Corpus, training: bool, has_material: bool) -> list[str]:
    if training and _trains(corpus):
        return assign_splits(corpus.utterances)
    if training and not has_material:
        if not any(PLACE in utterance.columns for utterance in corpus.utterances):
            raise UserError(f"{corpus.path} has no sources to learn from. To separate it, name a --model.")
        notes = assign_splits(corpus.utterances)
        return [*notes, "it is split by mixture, so a talker may be in several splits, which flatters the scores"]
    notes = [NO_SPLIT_NOTE] * (training and not _names_splits(corpus))
    return notes + give_splits(corpus, training=False)


def _split_material(corpus: Corpus, training: bool, fewest: int) -> list[str]:
    """Alike with and without training, so that a finished model is tested on what it was not trained on."""
    return give_splits(corpus, training or not _names_splits(corpus), fewest)


def _split_speech(corpus: Corpus, training: bool) -> list[str]:
    notes = _split_material(corpus, training, _fewest_held_out(corpus.utterances))
    for utterance in corpus.utterances:
        utterance.columns |= {ROLE: SPEECH, GROUP: utterance.speaker or utterance.audio.location}
    return notes


def _split_solos(corpus: Corpus, training: bool) -> list[str]:
    """Recordings are held out, and not classes. A folder or a list gives the class in place of a speaker."""
    for utterance in corpus.utterances:
        named = next((utterance.columns[name] for name in CLASS_COLUMNS if name in utterance.columns), "")
        if corpus.layout != "table":
            named, utterance.speaker = utterance.speaker, ""
        utterance.columns |= {ROLE: INSTRUMENT, GROUP: named.casefold() or utterance.id}
    sizes = Counter(utterance.columns[GROUP] for utterance in corpus.utterances)
    by_class = sum(size >= len(SPLITS) for size in sizes.values()) >= SOURCES
    for utterance in corpus.utterances if by_class else ():
        utterance.label = utterance.columns[GROUP]  # so that each class gives its share
    notes = _split_material(corpus, training, 1 if by_class else _fewest_held_out(corpus.utterances))
    return [note.replace("speaker(s)", "recording(s)") for note in notes if "name no speaker" not in note]


def _fewest_held_out(utterances: Sequence[Utterance]) -> int:
    voices = len({utterance.speaker or utterance.audio for utterance in utterances})
    return max(min(SOURCES, voices // len(SPLITS)), 1)
