"""The encoders that recognition, detection and classification share. Each gives `subsampled` frames."""

from typing import Annotated

from leitai.config import Section, by_name
from leitai.models.branchformer import BranchformerConfig, EBranchformerConfig
from leitai.models.conformer import ConformerConfig
from leitai.models.zipformer import ZipformerConfig

AnySpeechEncoder = ConformerConfig | BranchformerConfig | EBranchformerConfig | ZipformerConfig
SPEECH_ENCODERS: dict[str, type[Section]] = {
    "conformer": ConformerConfig,
    "branchformer": BranchformerConfig,
    "e_branchformer": EBranchformerConfig,
    "zipformer": ZipformerConfig,
}


SpeechEncoderConfig = Annotated[AnySpeechEncoder, by_name(SPEECH_ENCODERS)]
