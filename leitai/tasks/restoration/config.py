from pathlib import Path

from pydantic import NonNegativeFloat, PositiveInt

from leitai.config import Section
from leitai.models.restorer import RestorerConfig
from leitai.restoration.examples import CropConfig
from leitai.restoration.simulator import SimulatorConfig
from leitai.training.config import ExperimentConfig, OptimizerConfig


class PairedConfig(ExperimentConfig):
    """What every restoration system has."""

    crops: CropConfig = CropConfig()
    degradation: SimulatorConfig = SimulatorConfig()

    @property
    def outside_corpora(self) -> list[Path]:
        return [corpus for corpus in (self.degradation.noise_corpus, self.degradation.rir_corpus) if corpus]


class LossConfig(Section):
    magnitude: NonNegativeFloat = 0.7
    complex: NonNegativeFloat = 0.3
    lost_speech: NonNegativeFloat = 0.0
    perceptual: NonNegativeFloat = 0.0
    listener: str = "none"  # a size of Whisper, or a folder
    listener_weight: NonNegativeFloat = 6.0


class AdversaryConfig(Section):
    weight: NonNegativeFloat = 0.01
    feature_weight: NonNegativeFloat = 0.05
    channels: PositiveInt = 32
    optimizer: OptimizerConfig = OptimizerConfig(learning_rate=2e-4, momentum=0.8, warmup_share=0.01)


class RestorationConfig(PairedConfig):
    model: RestorerConfig = RestorerConfig()
    loss: LossConfig = LossConfig()
    adversary: AdversaryConfig | None = None
