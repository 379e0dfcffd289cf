"""Stage 4's last step: the model folder."""

import shutil
from pathlib import Path
from typing import Any

from leitai.config import read_yaml
from leitai.data.manifests import read_cuts, source_of
from leitai.data.summary import read_summary
from leitai.dialogues.references import chosen_version, read_reference
from leitai.diarization.diarizer import Diarizer
from leitai.diarization.listening import listen
from leitai.diarization.recording import BACKEND_FILE, DETECTOR_FOLDER, EMBEDDING_FOLDER, Networks, Recording
from leitai.diarization.settings import SpeakerCount
from leitai.diarization.stages.config import DiarizerConfig
from leitai.diarization.stages.tuning import tune
from leitai.errors import UserError
from leitai.runtime.card import CARD_FILE, copy_model, member_folder, read_card, write_card

# Room for a few settings' embeddings at each scale.
CACHED_WHILE_TUNING = 14
USERS_LAYOUTS = ("table", "kaldi", "folder", "simulated")


def assemble(embedding: Path, detector: Path, backend: Path, folder: Path) -> None:
    shutil.copytree(embedding, folder / EMBEDDING_FOLDER)
    shutil.copytree(detector, folder / DETECTOR_FOLDER)
    shutil.copyfile(backend, folder / BACKEND_FILE)


def tune_on_dev(
    folder: Path, dialogues: Path, config: DiarizerConfig, speakers: str, version: str, threads: int
) -> None:
    """Finish an assembled folder with its card."""
    networks, summary = Networks.load(folder), read_summary(dialogues)
    count, version = SpeakerCount.parse(speakers), chosen_version(dialogues, version)
    cuts = read_cuts(dialogues, ["dev"])
    cuts = cuts[:: -int(-summary["sets"]["dev"]["hours"] // config.most_hours)]
    references = read_reference(dialogues, "dev", version)
    references = {cut.id: references[cut.id] for cut in cuts}
    if not any(end > start for segments in references.values() for start, end, _ in segments):
        raise UserError("the dev references hold no speech, so nothing can be tuned. Choose other dev recordings.")
    print(f"tuning on {len(cuts)} dev recordings, {sum(cut.duration for cut in cuts) / 3600:.2f} hours")
    recordings = {
        cut.id: Recording(networks, listen(source_of(cut), networks.frontends), kept=CACHED_WHILE_TUNING)
        for cut in cuts
    }
    methods, settings = tune(recordings, references, config, count, threads)
    parts = [networks.embedder.card, networks.detector.card]
    known = [summary["sets"][split] for split in ("train", "dev")]
    card = {
        "task": "diarization",
        "description": parts[0]["description"],
        "methods": methods,
        "settings": settings,
        "speakers": speakers.strip().lower(),
        "tuned_for": config.tune_on,
        "tuned_reference": version,
        "tuned_seconds": max(cut.duration for cut in cuts),
        "data": {"name": Path(summary["corpus"]).name, "layout": summary["layout"], "demo": summary["demo"]},
        **_heard([*_parents(folder), *({"heard": s["marks"], "heard_speakers": s["speaker_marks"]} for s in known)]),
        **_totals(parts),
    }
    write_card(folder, card)
    print(f"the model's method is {methods[0]}, the best on dev")


def fuse(members: list[Path], folder: Path) -> None:
    if len(set(members)) < 2:
        raise UserError("fusion needs two or more experiments. Repeat --fuse for each tag.")
    cards = [Diarizer(member).card for member in members]
    for index, member in enumerate(members):
        copy_model(member, member_folder(folder, index))
    counts = {card["speakers"] for card in cards}
    card = {
        "task": "diarization",
        "description": "DOVER-Lap fusion of: " + " + ".join(card["description"] for card in cards),
        "members": len(members),
        "methods": ["fusion"],
        "speakers": counts.pop() if len(counts) == 1 else "free",
        **{key: cards[0][key] for key in ("tuned_for", "tuned_reference", "data")},
        **_heard(cards),
        **_totals(cards),
    }
    # Copies of an official release are one corpus, whatever their folders are called.
    names = [data["name"] if data["layout"] in USERS_LAYOUTS else data["layout"] for data in (c["data"] for c in cards)]
    others = set(names) - {names[0]}
    write_card(folder, {**card, "outside_data": sorted({*card["outside_data"], *others})})


def _parents(folder: Path) -> list[dict[str, Any]]:
    """The cards of the models that the networks started from, where those are still there."""
    configs = [read_yaml(path) for path in folder.glob("*/config.yaml")]
    parents = [Path(source).parent for config in configs if (source := config["train"]["init_from"])]
    return [read_card(parent) for parent in parents if (parent / CARD_FILE).is_file()]


def _heard(cards: list[dict[str, Any]]) -> dict[str, list[str]]:
    return {key: sorted({mark for card in cards for mark in card[key]}) for key in ("heard", "heard_speakers")}


def _totals(cards: list[dict[str, Any]]) -> dict[str, Any]:
    return {
        "outside_data": sorted({source for card in cards for source in card["outside_data"]}),
        "parameters": sum(card["parameters"] for card in cards),
        "training_seconds": sum(card["training_seconds"] for card in cards),
    }
