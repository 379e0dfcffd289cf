from pydantic import NonNegativeInt, PositiveFloat, PositiveInt

from leitai.augment.config import Probability
from leitai.config import Section
from leitai.models.token_generator import GeneratorConfig
from leitai.tasks.restoration.config import PairedConfig


class SemanticConfig(Section):
    teacher: str = "facebook/w2v-bert-2.0"
    layer: NonNegativeInt = 17
    weight: PositiveFloat = 1.0


class TokenRestorationConfig(PairedConfig):
    codec: str = "descript/dac_44khz"
    model: GeneratorConfig = GeneratorConfig()
    unconditioned_share: Probability = 0.1
    semantic: SemanticConfig | None = None
    rounds: PositiveInt = 20
