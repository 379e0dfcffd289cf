"""A diarization model folder: a detector, a speaker network, a back end and tuned settings, or a fusion of several."""

from collections.abc import Sequence
from pathlib import Path

from leitai.audio import AudioSource
from leitai.clustering.dover_lap import dover_lap
from leitai.diarization.listening import Heard, listen
from leitai.diarization.recording import Networks, Recording, tidied
from leitai.diarization.settings import METHODS, Settings, SpeakerCount
from leitai.errors import UserError, nearest
from leitai.metrics.timeline import Segment
from leitai.runtime.card import member_folder, read_card


class Diarizer:
    def __init__(self, folder: Path, threads: int = 1) -> None:
        self.card = read_card(folder)
        if self.card["task"] != "diarization":
            raise UserError(f"{folder} holds a {self.card['task']} model. Name a diarization recipe's exp/<tag>/model.")
        self.methods: list[str] = self.card["methods"]  # the first is the model's own choice
        if unknown := set(self.methods) - set(METHODS):  # outputs are named after them
            raise UserError(f"{folder} names the method '{unknown.pop()}', which this leitai does not know")
        self.members = [Diarizer(member_folder(folder, i), threads) for i in range(self.card.get("members", 0))]
        self.networks: list[Networks] = [member.networks[0] for member in self.members] or [
            Networks.load(folder, threads)
        ]
        self.frontends = [frontend for networks in self.networks for frontend in networks.frontends]

    def check_method(self, method: str) -> None:
        if method not in self.methods:
            raise UserError(
                f"--method {method}: this model has {', '.join(self.methods)}. {nearest(method, self.methods)}"
            )

    def __call__(
        self, source: AudioSource, methods: Sequence[str], count: SpeakerCount | None = None
    ) -> dict[str, list[Segment]]:
        """Each method's segments. Without a count, the one that the model was tuned with applies."""
        return self.from_features(listen(source, self.frontends), methods, count)

    def from_features(
        self, heard: Heard, methods: Sequence[str], count: SpeakerCount | None
    ) -> dict[str, list[Segment]]:
        if self.members:
            votes = [each.from_features(heard, each.methods[:1], count)[each.methods[0]] for each in self.members]
            return {"fusion": fused(votes)}
        recording = Recording(self.networks[0], heard, self.card["tuned_seconds"] or float("inf"))
        count = count or SpeakerCount.parse(self.card["speakers"])
        found = {
            method: recording.diarize(method, Settings(**settings), count)
            for method, settings in self.card["settings"].items()
            if method in methods or "fusion" in methods
        }
        return {method: fused(list(found.values())) if method == "fusion" else found[method] for method in methods}


def fused(hypotheses: list[list[Segment]]) -> list[Segment]:
    """Votes leave slivers where the systems' boundaries differ."""
    return tidied(dover_lap(hypotheses), Settings(shortest_turn=0.1))
