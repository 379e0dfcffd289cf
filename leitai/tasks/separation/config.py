from pathlib import Path

from pydantic import Field, NonNegativeFloat, PositiveInt

from leitai.augment.config import Probability
from leitai.config import Section
from leitai.models.band_separator import BandSeparatorConfig
from leitai.models.conv_tasnet import ConvTasNetConfig
from leitai.separation.mixer import MixingConfig
from leitai.training.config import ExperimentConfig


class MixturesConfig(Section):
    per_epoch: PositiveInt = 1200
    for_dev: PositiveInt = 24
    paired_share: Probability = 0.0


class LossConfig(Section):
    paired: NonNegativeFloat = 0.5
    direction: NonNegativeFloat = 2.0


class SeparationConfig(ExperimentConfig):
    mixtures: MixturesConfig = MixturesConfig()
    mixing: MixingConfig = MixingConfig()
    model: BandSeparatorConfig | ConvTasNetConfig = Field(default=BandSeparatorConfig(), discriminator="name")
    loss: LossConfig = LossConfig()

    @property
    def outside_corpora(self) -> list[Path]:
        return [corpus for corpus in (self.mixing.noise_corpus, self.mixing.rir_corpus) if corpus]
