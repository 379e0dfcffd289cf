"""Stage 1 for restoration: one cut for each clean utterance, and one for each degraded version that a corpus has."""

from collections.abc import Sequence
from pathlib import Path

from leitai.data.corpus import Corpus
from leitai.data.inspection import Inspection, check_ids
from leitai.data.manifests import write_sets
from leitai.data.provenance import check_files_apart, corpus_facts, give_splits
from leitai.data.splits import SPLITS
from leitai.errors import UserError
from leitai.restoration.columns import CLEAN, CORPUS, KIND
from leitai.terminal import aligned


def prepare_restoration(
    corpora: Sequence[Corpus], folder: Path, about: dict[str, object], training: bool = True, threads: int = 1
) -> None:
    """Each corpus is split on its own, so that all of them are in dev and test."""
    first, notes = corpora[0], []
    # The sets that are kept whole. Without training, a corpus that names no splits is one of them.
    given = sorted({u.split or "test" * (not training) for u in first.utterances if KIND in u.columns} - {""})
    for number, corpus in enumerate(corpora, start=1):
        check_ids(corpus.utterances)
        notes += [f"{corpus.path.name}: {note}" for note in corpus.notes + _split(corpus, training)]
        for utterance in corpus.utterances:
            utterance.columns[CORPUS] = str(number)
            if number > 1:
                utterance.id = f"{number}/{utterance.id}"
                if CLEAN in utterance.columns:
                    utterance.columns[CLEAN] = f"{number}/{utterance.columns[CLEAN]}"
    utterances = [u for corpus in corpora for u in corpus.utterances if training or u.split != "train"]
    check_ids(utterances)
    check_files_apart(corpora)

    inspection = Inspection((utterance.audio for utterance in utterances), threads)
    cuts = {utterance.id: cut for utterance in utterances if (cut := inspection.cut(utterance))}
    usable = [u for u in utterances if u.id in cuts and u.columns.get(CLEAN, u.id) in cuts]
    inspection.show_problems()
    for split in ("train", "dev") if training else ():
        if not any(utterance.split == split and KIND not in utterance.columns for utterance in usable):
            raise UserError(f"{first.path} has no usable clean {split} speech. Add some, or mend the files above.")
    if not usable:
        raise UserError(f"{first.path} has no usable dev or test audio to restore")
    # A held-out file whose audio is unusable stays in the score, as a failure.
    kept = {utterance.id for utterance in usable}
    lost = [u for u in utterances if u.split in given and u.split != "train" and KIND in u.columns and u.id not in kept]
    facts = {**corpus_facts(first, corpora[1:], training), **about, "given_splits": given}
    facts["lost_pairs"] = [[u.id, u.split] for u in lost if CLEAN in u.columns]
    facts["lost_blind"] = [[u.id, u.split] for u in lost if CLEAN not in u.columns]
    write_sets(folder, [cuts[utt] for utt in kept], {u.id: u.split for u in usable}, facts)
    inspection.record(folder)

    rows = [["set", "clean", "hours", "speakers", "degraded", "expected"]]
    for split in (split for split in SPLITS if any(utterance.split == split for utterance in usable)):
        members = [utterance for utterance in usable if utterance.split == split]
        clean = [utterance for utterance in members if KIND not in utterance.columns]
        hours, speakers = (
            sum(cuts[u.id].duration for u in clean) / 3600,
            {(u.columns[CORPUS], u.speaker) for u in clean},
        )
        counts = (len(speakers), len(members) - len(clean), first.expected_counts.get(split, "-"))
        rows.append([split, str(len(clean)), f"{hours:.2f}", *map(str, counts)])
    print("\n".join([aligned(rows), *(f"note: {note}" for note in notes)]))


def _split(corpus: Corpus, training: bool) -> list[str]:
    """A degraded version goes where its clean utterance goes."""
    clean = {utterance.id: utterance for utterance in corpus.utterances if KIND not in utterance.columns}
    if training and not clean:
        raise UserError(f"{corpus.path} has no clean speech to learn from. To restore it, name a --model.")
    notes = give_splits(Corpus(corpus.path, corpus.layout, list(clean.values())), training)
    for utterance in corpus.utterances:
        original = clean.get(utterance.columns.get(CLEAN, ""), utterance)
        utterance.split, utterance.speaker = original.split or "test", original.speaker
    return notes
