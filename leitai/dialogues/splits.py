"""Train, dev and test for conversations. Where the corpus allows it, no speaker is in two."""

from collections import defaultdict

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from leitai.data.splits import held_out_speakers, split_name
from leitai.dialogues.conversations import Conversation
from leitai.errors import UserError, some_of

# Past this share, one circle of speakers leaves too little to hold out.
LARGEST_CIRCLE = 0.8


def assign_conversation_splits(conversations: list[Conversation], local_names: bool, training: bool) -> list[str]:
    """Returns what had to be made up. Without `training`, a corpus that names no splits is all test."""
    given = any(conversation.whole.split for conversation in conversations)
    for whole in (conversation.whole for conversation in conversations):
        whole.split = split_name(whole.split, whole.origin) if given else "train" if training else "test"
    if not training:
        return []
    if unlabelled := [c.whole for c in conversations if not c.references and c.whole.split != "test"]:
        raise UserError(
            f"{unlabelled[0].origin}: nothing says who speaks in {some_of(whole.id for whole in unlabelled)}. Add a "
            "'speaker' column, or put an RTTM of the same name beside each recording. --model only decodes."
        )
    if not any(conversation.whole.split == "train" for conversation in conversations):
        raise UserError("the corpus has no training data. Give some the split 'train', or score a trained --model.")

    notes = []
    for split in ["dev"] if given else ["dev", "test"]:
        if any(conversation.whole.split == split for conversation in conversations):
            continue
        pool = [conversation for conversation in conversations if conversation.whole.split == "train"]
        circles = _circles(pool, local_names)
        chosen = held_out_speakers([(circle, "") for circle in circles], salt=split)
        if held := [conversation for conversation, circle in zip(pool, circles, strict=True) if circle in chosen]:
            notes.append(f"no {split} set was given, so {len(held)} training recording(s) became one")
        elif split == "dev":
            raise UserError("too few recordings to hold any out as dev. Add some, or a 'split' column.")
        for conversation in held:
            conversation.whole.split = split
    if local_names:
        return [*notes, "the same speaker names recur in most recordings, so each stands for another person in each"]
    return notes + _shared_speakers(conversations)


def _circles(conversations: list[Conversation], local_names: bool) -> list[str]:
    """For each, the first id among the recordings that it is linked to by shared speakers."""
    ids = [conversation.whole.id for conversation in conversations]
    if local_names:
        return ids
    first: dict[str, int] = {}
    links = [(i, first.setdefault(name, i)) for i, each in enumerate(conversations) for name in each.speakers]
    graph = coo_array((np.ones(len(links)), np.reshape(links, (-1, 2)).T.astype(int)), shape=(len(ids), len(ids)))
    circles = connected_components(graph, directed=False)[1]
    if np.bincount(circles).max() > LARGEST_CIRCLE * len(ids):
        return ids
    names = {circle: name for name, circle in sorted(zip(ids, circles, strict=True), reverse=True)}
    return [names[circle] for circle in circles]


def _shared_speakers(conversations: list[Conversation]) -> list[str]:
    heard: dict[str, set[str]] = defaultdict(set)
    for conversation in conversations:
        heard[conversation.whole.split] |= conversation.speakers
    return [
        f"{len(shared)} of {len(heard[split])} {split} speakers are heard in training too, which flatters its scores"
        for split in ("dev", "test")
        if (shared := heard[split] & heard["train"])
    ]
