"""Stage 4: a speaker network as three graphs.

frames.onnx   the layers before the pooling, which diarization runs once over a stretch of speech
pooling.onnx  the rest, which it runs for every window
model.onnx    both, from plain filterbanks, as sherpa-onnx expects
"""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import onnx
import torch
from torch import Tensor, nn

from leitai.diarization.embedders import FRAMES_FILE, OWN_MODEL_KEY, POOLING_FILE
from leitai.models.speaker import SpeakerNetwork, normalized
from leitai.runtime.card import write_card
from leitai.runtime.frontend import Frontend
from leitai.runtime.session import ONNX_FILE, open_session
from leitai.training.export import checked_difference, export_graph

if TYPE_CHECKING:
    from leitai.tasks.speaker.task import SpeakerTask

ITEMS_COMPARED = 3
# sherpa-onnx computes these filterbanks, whatever the model says.
SHERPA_FRONTEND = {"num_bins": 80, "frame_length_ms": 25, "frame_shift_ms": 10, "low_hz": 20, "spectrum": "power"}
SHERPA_HIGH_HZ_BELOW_HALF_RATE = 400


class Graph(nn.Module):
    def __init__(self, network: SpeakerNetwork) -> None:
        super().__init__()
        self.network = network
        self.eval()


class Frames(Graph):
    def forward(self, features: Tensor) -> Tensor:
        """(batch, time, bins), normalised -> (batch, fewer frames, all members' channels)."""
        return torch.cat(self.network.frames(features)[0], dim=1).transpose(1, 2)


class Pooling(Graph):
    def forward(self, frames: Tensor, lengths: Tensor) -> Tensor:
        """(batch, frames, channels), padded -> (batch, size)."""
        channels = [member.rnn.output_size for member in self.network.members]
        return self.network.pool(frames.transpose(1, 2).split(channels, dim=1), lengths)


class Whole(Graph):
    def forward(self, features: Tensor) -> Tensor:
        """(batch, time, bins), as computed -> (batch, size)."""
        return self.network(normalized(features.clamp(min=0), self.network.modes[0]))


def finalize(task: "SpeakerTask", folder: Path, about: dict[str, Any]) -> None:
    model, config = task.model.eval(), task.config
    export_speaker_network(model, config.frontend, folder)
    frames, pooling, whole = (open_session(folder / name, 1) for name in (FRAMES_FILE, POOLING_FILE, ONNX_FILE))
    compared = []
    for utt, _ in task.examples["train"][:: len(task.examples["train"]) // ITEMS_COMPARED + 1]:
        features = task.pipeline.plain(utt)[None]
        with torch.no_grad():
            expected = model(torch.from_numpy(features))
        (found,) = frames.run(None, {"features": features})
        pooled = pooling.run(None, {"frames": found, "lengths": torch.tensor([found.shape[1]]).numpy()})
        plain = task.store.features(utt)[None, : features.shape[1]]
        compared += [(pooled[0], expected), (whole.run(None, {"feats": plain})[0], expected)]
    difference = checked_difference(compared)
    card = {
        **about,
        "frontend": asdict(config.frontend),
        "normalize": config.model.normalize,
        "stride": task.stride,
        "size": expected.shape[1],
        "speakers_digest": task.speakers_digest(),
        "parameters": sum(p.numel() for name, p in model.named_parameters() if ".output." not in name),
    }
    write_card(folder, card)
    print(f"ONNX is within {difference:.1e} of torch")
    if not suits_sherpa(config.frontend):
        print("note: sherpa-onnx cannot compute this front end's filterbanks, so it will not take this model")


def export_speaker_network(model: SpeakerNetwork, frontend: Frontend, folder: Path) -> None:
    features, sized = torch.zeros(2, 100, frontend.num_bins), {0: "batch", 1: "time"}
    with torch.no_grad():
        frames = Frames(model)(features)
        size = Whole(model)(features).shape[1]
    export_graph(
        Frames(model), (features,), {"features": sized, "frames": {0: "batch", 1: "fewer"}}, folder / FRAMES_FILE
    )
    axes = {"frames": sized, "lengths": {0: "batch"}, "embeddings": {0: "batch"}}
    export_graph(Pooling(model), (frames, torch.tensor([frames.shape[1], 1])), axes, folder / POOLING_FILE)
    export_graph(Whole(model), (features,), {"feats": sized, "embs": {0: "batch"}}, folder / ONNX_FILE)

    graph = onnx.load(folder / ONNX_FILE)
    sherpa = {"framework": "wespeaker", "output_dim": size, "normalize_samples": 0, "language": "any"}
    metadata = {OWN_MODEL_KEY: 1, "sample_rate": frontend.sample_rate, **(sherpa if suits_sherpa(frontend) else {})}
    onnx.helper.set_model_props(graph, {key: str(value) for key, value in metadata.items()})
    onnx.save(graph, folder / ONNX_FILE)


def suits_sherpa(frontend: Frontend) -> bool:
    wanted = {**SHERPA_FRONTEND, "window": "povey", "top_hz": frontend.sample_rate / 2 - SHERPA_HIGH_HZ_BELOW_HALF_RATE}
    return all(getattr(frontend, key) == value for key, value in wanted.items())
