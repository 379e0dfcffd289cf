"""The encoders that recognition, detection and classification share. Each gives `subsampled` frames."""

from typing import Annotated

from leitai.config import Section, by_name
from leitai.models.branchformer import BranchformerConfig, EBranchformerConfig
from leitai.models.conformer import ConformerConfig
from leitai.models.transformer import TransformerConfig
from leitai.models.zipformer import ZipformerConfig

AnySpeechEncoder = ConformerConfig | BranchformerConfig | EBranchformerConfig | ZipformerConfig | TransformerConfig
SPEECH_ENCODERS: dict[str, type[Section]] = {
    "conformer": ConformerConfig,
    "branchformer": BranchformerConfig,
    "e_branchformer": EBranchformerConfig,
    "zipformer": ZipformerConfig,
    "transformer": TransformerConfig,
}


SpeechEncoderConfig = Annotated[AnySpeechEncoder, by_name(SPEECH_ENCODERS)]
