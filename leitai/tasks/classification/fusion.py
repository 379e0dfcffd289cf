"""Score fusion: one model folder that holds several, and averages their calibrated log-posteriors."""

from pathlib import Path

from leitai.data.summary import same_data
from leitai.errors import UserError
from leitai.runtime.card import copy_model, member_folder, read_card, write_card


def fuse(manifests: Path, members: list[Path], folder: Path) -> None:
    if len(set(members)) < 2:
        raise UserError("fusion needs two or more experiments. Repeat --fuse for each tag.")
    cards = [read_card(member) for member in members]
    for member, card in zip(members, cards, strict=True):
        # A member trained on another split may have heard this one's test set.
        if not same_data(card["data"]["sets"], manifests):
            raise UserError(f"{member} was trained on other data, or another split of it. Train it on this corpus.")
    for index, member in enumerate(members):
        copy_model(member, member_folder(folder, index))
    card = {
        "task": "classification",
        "description": "Equal-weight score fusion of: " + " + ".join(card["description"] for card in cards),
        "members": len(members),
        "labels": cards[0]["labels"],
        "data": cards[0]["data"],
        "outside_data": sorted({source for card in cards for source in card["outside_data"]}),
        "parameters": sum(card["parameters"] for card in cards),
        "training_seconds": sum(card["training_seconds"] for card in cards),
    }
    write_card(folder, card)
