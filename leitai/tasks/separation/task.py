"""Fresh mixtures for every step, and a separator's loss on them."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from leitai.data.audio_bank import AudioBank
from leitai.models.band_separator import BandSeparator, BandSeparatorConfig
from leitai.models.conv_tasnet import ConvTasNet
from leitai.runtime.spectra import SOURCES
from leitai.separation.mixer import Mixer, MixingConfig
from leitai.tasks.separation.config import SeparationConfig as Config
from leitai.tasks.separation.finalize import finalize
from leitai.tasks.separation.losses import best_si_sdr, direction_error
from leitai.tasks.separation.spectra import masked_samples, spectra_of
from leitai.training.checkpoints import Weights
from leitai.training.task import Batch, Objective
from leitai.training.transfer import stored_weights

__all__ = ["Config", "build", "finalize"]


def build_network(config: Config) -> BandSeparator | ConvTasNet:
    model = config.model
    return BandSeparator(model, SOURCES) if isinstance(model, BandSeparatorConfig) else ConvTasNet(model, SOURCES)


class SeparationTask:
    def __init__(self, config: Config, manifests: Path, features: Path) -> None:
        self.config, self.model, bank = config, build_network(config), AudioBank(features)
        official = MixingConfig(**config.mixing.model_dump(include={"noise_corpus", "rir_corpus", "stem_share"}))
        self.mixers = {"train": Mixer(bank, "train", config.mixing), "dev": Mixer(bank, "dev", official)}

    def seconds(self, split: str) -> list[float]:
        counts = self.config.mixtures
        return [self.mixers[split].config.seconds] * (counts.per_epoch if split == "train" else counts.for_dev)

    def data_digest(self) -> str:
        return "".join(mixer.digest() for mixer in self.mixers.values())

    def objectives(self) -> dict[str, Objective]:
        return {"separator": Objective(list(self.model.parameters()), self.config.train.optimizer)}

    def starting_weights(self, source: Path) -> Weights:
        return stored_weights(source)

    def make_batch(self, split: str, items: Sequence[int], rngs: Sequence[Generator] | None) -> Batch:
        """Mixtures are at a level of 1. Those with two microphones come first, and they alone have `directions`."""
        paired = math.ceil(round(self.config.mixtures.paired_share * len(items), 1))
        generators = rngs or map(np.random.default_rng, items)
        drawn = [self.mixers[split].draw(rng, place < paired) for place, rng in enumerate(generators)]
        mixtures = torch.from_numpy(np.stack([each.mixture[[0, -1]] for each in drawn]))
        gains = (mixtures[:, :1].square().mean(dim=2, keepdim=True) + 1e-20).rsqrt()
        return {
            "mixtures": mixtures * gains,
            "sources": torch.from_numpy(np.stack([each.sources for each in drawn])) * gains,
            "directions": torch.tensor([each.directions for each in drawn])[:paired],
        }

    def loss(self, batch: Batch, objective: str, progress: float) -> Tensor:
        return self._loss(self._scores(batch))

    def validate(self, batches: Iterable[Batch]) -> dict[str, float]:
        """`si_sdr` is with the first microphone, and `second_microphone` what the other adds."""
        columns = defaultdict(list)
        for scores in map(self._scores, batches):
            for name, values in scores.items():
                columns[name].append(values)
        scores = {name: torch.cat(parts) for name, parts in columns.items()}
        shown = {name: own.mean().item() for name, own in scores.items() if name in ("si_sdr", "second_microphone")}
        return {"loss": self._loss(scores).item(), **shown}

    def _loss(self, scores: dict[str, Tensor]) -> Tensor:
        weights = {"si_sdr": -1, "paired": -self.config.loss.paired, "direction": self.config.loss.direction}
        return torch.stack([weight * scores[name].mean() for name, weight in weights.items() if name in scores]).sum()

    def _scores(self, batch: Batch) -> dict[str, Tensor]:
        mixtures, sources, paired, model = batch["mixtures"], batch["sources"], len(batch["directions"]), self.model
        in_float32 = torch.autocast(mixtures.device.type, enabled=False)
        if isinstance(model, ConvTasNet):
            estimates = model(mixtures[:, 0])
            with in_float32:
                return {"si_sdr": best_si_sdr(estimates, sources)}
        spectra, length = spectra_of(mixtures, model.window), mixtures.shape[2]
        logits, directions = model.listen(spectra, spectra[:paired] if paired else None)
        with in_float32:
            scores = {"si_sdr": best_si_sdr(masked_samples(logits.softmax(dim=1), spectra, length), sources)}
            if directions:
                masks = model.directions.refine(logits[:paired], directions)
                scores["paired"] = best_si_sdr(masked_samples(masks, spectra[:paired], length), sources[:paired])
                scores["second_microphone"] = scores["paired"] - scores["si_sdr"][:paired]
                powers = spectra_of(sources[:paired], model.window).square().sum(dim=1)
                scores["direction"] = direction_error(directions, powers, batch["directions"])
        return scores


build = SeparationTask
