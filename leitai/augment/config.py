"""The `augment` section. Everything is off by default."""

from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, Field, NonNegativeFloat, NonNegativeInt, PositiveFloat

from leitai.config import Section


def _ordered(bounds: tuple[float, float]) -> tuple[float, float]:
    return min(bounds), max(bounds)


Probability = Annotated[float, Field(ge=0, le=1)]
Share = Annotated[float, Field(ge=0, le=0.5)]
Range = Annotated[tuple[float, float], AfterValidator(_ordered)]
AbsolutePath = Annotated[Path, AfterValidator(lambda path: path.expanduser().resolve())]


class NoiseConfig(Section):
    probability: Probability = 0.0
    snr_db: Range = (5.0, 25.0)
    corpus: AbsolutePath | None = None


class ReverbConfig(Section):
    probability: Probability = 0.0
    rt60: Annotated[tuple[PositiveFloat, PositiveFloat], AfterValidator(_ordered)] = (0.1, 0.6)
    corpus: AbsolutePath | None = None


class MaskConfig(Section):
    count: NonNegativeInt = 0
    width: NonNegativeInt = 10


class AdversarialConfig(Section):
    probability: Probability = 0.0
    step: PositiveFloat = 0.1


class AugmentConfig(Section):
    speeds: tuple[Annotated[float, Field(ge=0.5, le=2)], ...] = ()
    gain_db: NonNegativeFloat = 0.0
    dither: NonNegativeFloat = 0.0
    noise: NoiseConfig = NoiseConfig()
    reverb: ReverbConfig = ReverbConfig()
    crop_seconds: Annotated[float, Field(ge=0.1)] | None = None
    longest_seconds: Annotated[float, Field(ge=0.1)] = 30.0
    time_stretch: Share = 0.0
    tempo_jitter: Share = 0.0
    frequency_warp: Share = 0.0
    formant_jitter: Share = 0.0
    contrast: Share = 0.0
    equalizer_db: NonNegativeFloat = 0.0
    frequency_masks: MaskConfig = MaskConfig()
    time_masks: MaskConfig = MaskConfig()
    around_mean: bool = False
    substitutions: MaskConfig = MaskConfig()
    narrow_band: Probability = 0.0
    mixup: NonNegativeFloat = 0.0
    adversarial: AdversarialConfig = AdversarialConfig()

    @property
    def needs_waveforms(self) -> bool:
        return self.changes_waveforms

    @property
    def changes_waveforms(self) -> bool:
        return bool(self.speeds or self.gain_db or self.dither or self.noise.probability or self.reverb.probability)

    @property
    def on_spectrograms(self) -> list[str]:
        """The keys in use that change filterbanks."""
        amounts = ("time_stretch", "tempo_jitter", "frequency_warp", "formant_jitter", "contrast", "equalizer_db")
        masks = [key for key in ("frequency_masks", "time_masks", "substitutions") if getattr(self, key).count]
        return [key for key in (*amounts, "narrow_band") if getattr(self, key)] + masks

    @property
    def outside_corpora(self) -> list[Path]:
        return [part.corpus for part in (self.noise, self.reverb) if part.corpus and part.probability]
