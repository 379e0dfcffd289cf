"""What a summary records of a corpus, so that no model is later scored on what it was trained on."""

import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from leitai import __version__
from leitai.data.corpus import Corpus, Utterance
from leitai.data.splits import assign_splits, split_name
from leitai.data.summary import set_digests
from leitai.errors import UserError
from leitai.recognition.text import normalized


def give_splits(corpus: Corpus, training: bool, fewest: int = 1) -> list[str]:
    """A published split stays. Without `training`, a corpus that names no splits is all test. Returns notes."""
    if corpus.split:
        return []
    if training:
        return assign_splits(corpus.utterances, fewest)
    given = any(utterance.split for utterance in corpus.utterances)
    for utterance in corpus.utterances:
        utterance.split = split_name(utterance.split, utterance.origin) if given else "test"
    return []


def check_files_apart(corpora: Sequence[Corpus]) -> None:
    """Corpora that were split on their own may hold the same file."""
    first: dict[str, tuple[Corpus, Utterance]] = {}
    for corpus, utterance in ((each, own) for each in corpora for own in each.utterances):
        owner, other = first.setdefault(utterance.audio.location, (corpus, utterance))
        if owner is not corpus and other.split != utterance.split:
            raise UserError(
                f"{utterance.origin}: the same audio is {utterance.split} here and {other.split} at {other.origin}, "
                "which would inflate the score. Keep it in one corpus."
            )


def corpus_facts(corpus: Corpus, extras: Sequence[Corpus], training: bool) -> dict[str, object]:
    # Simulated stutter adds versions of utterances to a corpus, and leaves it the same corpus.
    own = (utterance for utterance in corpus.utterances if "version_of" not in utterance.columns)
    listing = "\n".join(sorted(f"{utterance.id}\t{normalized(utterance.text)}" for utterance in own))
    return {
        "corpus": str(corpus.path),
        "layout": corpus.layout,
        "split": corpus.split,
        "digest": hashlib.sha256(listing.encode(errors="replace")).hexdigest()[:16],
        "all_test": not training and {utterance.split for utterance in corpus.utterances} <= {"", "test"},
        "trained_splits": [[each.layout, each.split] for each in (corpus, *extras) if each.split],
        "outside_data": sorted(extra.layout if extra.split else extra.path.name for extra in extras),
    }


def check_no_leak(card: dict[str, Any], summary: dict[str, Any], model: Path | str) -> None:
    """Stop where the model is known to have been trained on what these manifests hold out."""
    for layout, split in card["data"].get("trained_splits", []):
        if layout == summary["layout"] and split != summary["split"]:
            raise UserError(
                f"{model} was trained on this corpus's {split} split, whose training speakers are test speakers "
                f"in the {summary['split']} split. Keep to --split {split}, or use another model."
            )
    if summary["all_test"] and set(card["data"].get("digest", "").split()) & set(summary["digest"].split()):
        raise UserError(
            f"{model} was trained on {summary['corpus']}, which names no splits, so its training rows would count as "
            "test. Its scores come from the command that trained it, which also takes other options of decoding."
        )


def outside_data(card: dict[str, Any], summary: dict[str, Any]) -> list[str]:
    """What a model used besides the corpus that it is scored on."""
    trained_on = card["data"]["name"]
    elsewhere = card["data"]["sets"] and trained_on != Path(summary["corpus"]).name
    return [*card["outside_data"], *[f"the model's training data, {trained_on}"] * bool(elsewhere)]


def run_facts(card: dict[str, Any], summary: dict[str, Any]) -> dict[str, Any]:
    """What results say of the model and the data."""
    return {
        "leitai": __version__,
        "data": {key: summary[key] for key in ("corpus", "layout", "split", "demo")}
        | {"digests": set_digests(summary)},
        "system": card["description"],
        "parameters": card["parameters"],
        "training_seconds": card.get("training_seconds"),
        "outside_data": outside_data(card, summary),
    }


def describe_run(results: dict[str, Any]) -> list[str]:
    data, outside = results["data"], ", ".join(results["outside_data"]) or "none"
    split = f", the {data['split']} split" if data["split"] else ""
    return [
        f"System: {results['system']} ({results['parameters']:,} parameters)",
        f"Data: {data['corpus']}{split}. Outside data: {outside}. Tuned on {results['tuned_on']}.",
        *["This is the demo: synthetic speech, whose figures are not results."] * data["demo"],
    ]
