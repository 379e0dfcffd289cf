"""Stage 1 for detection: check audio and labels, and write the manifests."""

from collections import Counter
from collections.abc import Callable
from pathlib import Path

import numpy as np

from leitai.data.corpus import Corpus, Utterance
from leitai.data.inspection import Inspection, check_ids
from leitai.data.manifests import write_sets
from leitai.data.provenance import corpus_facts, give_splits
from leitai.data.splits import SPLITS
from leitai.data.summary import read_summary
from leitai.errors import UserError, some_of
from leitai.metrics.cer import named_groups
from leitai.recognition.text import TextError
from leitai.stutter.events import KINDS
from leitai.stutter.labels import labels_in
from leitai.stutter.stages.clips import Clip, write_clips
from leitai.terminal import aligned

# From marked-up text to its labels. Raises TextError.
MarkupRules = Callable[[str], list[int]]


def prepare_detection(
    corpus: Corpus, folder: Path, about: dict[str, object], events: MarkupRules, training: bool = True, threads: int = 1
) -> None:
    """Labels come from a corpus's five columns or, if it has none, from the mark-up in its text."""
    check_ids(corpus.utterances)
    facts, notes = corpus_facts(corpus, (), training), corpus.notes + give_splits(corpus, training)
    utterances = [utterance for utterance in corpus.utterances if training or utterance.split != "train"]
    labels = {utterance.id: labels_in(utterance.columns, utterance.origin) for utterance in utterances}
    inspection = Inspection((utterance.audio for utterance in utterances), threads)
    if not any(labels.values()):
        labels = {utterance.id: _marked(utterance, events, inspection) for utterance in utterances}
        labels = labels if any(map(any, labels.values())) else {utt: [] for utt in labels}
        notes += ["the labels come from the mark-up in the text"] * any(labels.values())
    if training and not any(labels.values()):
        raise UserError(
            f"{corpus.path} has neither the columns {', '.join(KINDS)} nor stutter mark-up in a 'text' column. "
            "If its speech is fluent, --simulate adds stutter to it."
        )

    cuts = [cut for utterance in utterances if (cut := inspection.cut(utterance))]
    clips = [Clip(u.id, u.split, labels[u.id], named_groups({**u.columns, "speaker": u.speaker})) for u in utterances]
    inspection.show_problems()
    if bare := [clip.utt for clip in clips if not clip.labels]:
        notes.append(f"{len(bare)} clips have no labels, and are neither learnt nor scored: {some_of(bare, 2)}")
    sets = write_sets(folder, cuts, {clip.utt: clip.split for clip in clips}, {**facts, **about})
    for split in ("train", "dev") if training else ():
        if not any(labels[cut.id] for cut in sets.get(split, [])):
            raise UserError(f"{corpus.path} has no usable {split} clip with labels. Add some, or mend the files above.")
    if not sets:
        raise UserError(f"{corpus.path} has no usable dev or test clip to decode")
    write_clips(folder, clips)
    inspection.record(folder)
    _report(folder, corpus, clips, notes)


def _marked(utterance: Utterance, events: MarkupRules, inspection: Inspection) -> list[int]:
    try:
        return events(utterance.text) if utterance.text else []
    except TextError as error:
        inspection.leave_out(utterance, str(error))
        return []


def _report(folder: Path, corpus: Corpus, clips: list[Clip], notes: list[str]) -> None:
    sets, listed = read_summary(folder)["sets"], Counter(clip.split for clip in clips)
    rows = [["set", "listed", "expected", "used", "speakers", "hours", *KINDS]]
    for split in (split for split in SPLITS if split in sets):
        found = (
            listed[split],
            corpus.expected_counts.get(split, "-"),
            sets[split]["utterances"],
            sets[split]["speakers"],
        )
        events = np.sum([[0] * len(KINDS), *(c.labels for c in clips if c.split == split and c.labels)], axis=0)
        rows.append([split, *map(str, found), f"{sets[split]['hours']:.2f}", *map(str, events)])
    print(f"the {corpus.split} split\n" * bool(corpus.split) + aligned(rows))
    for note in notes:
        print(f"note: {note}")
