"""U2++ (Wu et al., 2021): one encoder under a CTC layer and two decoders, of which one reads backwards.

The decoders may be left out, and a transducer added.
"""

from collections.abc import Sequence
from typing import Literal, Self

from pydantic import PositiveFloat, PositiveInt, model_validator
from torch import Tensor, nn

from leitai.config import Section
from leitai.models.conformer import ConformerConfig
from leitai.models.decoder import Decoder, DecoderConfig
from leitai.models.speech_encoders import SpeechEncoderConfig
from leitai.models.transducer import Transducer, TransducerConfig
from leitai.models.unit_table import UnitTable


class PinyinHead(Section):
    units: Literal["phones", "syllables", "toned_syllables"]
    after_block: PositiveInt
    weight: PositiveFloat


class U2ppConfig(Section):
    encoder: SpeechEncoderConfig = ConformerConfig()
    decoder: DecoderConfig = DecoderConfig()
    transducer: TransducerConfig | None = None
    pinyin_heads: tuple[PinyinHead, ...] = ()
    share_sounds: bool = False

    @model_validator(mode="after")
    def _parts_fit(self) -> Self:
        if self.decoder.depths and self.encoder.size % self.decoder.heads:
            raise ValueError(f"encoder.size {self.encoder.size} must be a multiple of decoder.heads")
        if any(head.after_block > self.encoder.blocks for head in self.pinyin_heads):
            raise ValueError(f"a pinyin head comes after a block that the encoder's {self.encoder.blocks} do not reach")
        return self


class U2pp(nn.Module):
    def __init__(
        self,
        config: U2ppConfig,
        bins: int,
        units: int,
        parts: Tensor | None = None,
        pinyin_units: Sequence[int] = (),
        event_kinds: int = 0,
        pruning: bool = False,
    ) -> None:
        """`parts` is as in `UnitTable`. `pinyin_units` has the size of each pinyin head.

        `pruning` adds the simple joiner that a transducer trains with.
        """
        super().__init__()
        self.config, self.bins, size = config, bins, config.encoder.size
        self.encoder, self.ctc = config.encoder.build(bins), UnitTable(units, size, True, parts)
        self.decoders = nn.ModuleDict(
            {
                side: Decoder(config.decoder, blocks, size, units, parts)
                for side, blocks in config.decoder.depths.items()
            }
        )
        self.pinyin = nn.ModuleList(UnitTable(count, size, True) for count in pinyin_units)
        self.events = nn.Linear(size, event_kinds) if event_kinds else None
        self.transducer = Transducer(config.transducer, size, units, parts) if config.transducer else None
        inputs = {"frames": size, "text": config.transducer.size} if config.transducer and pruning else {}
        self.simple_joiner = nn.ModuleDict({name: UnitTable(units, n, True, parts) for name, n in inputs.items()})

    def tables(self) -> dict[str, UnitTable]:
        """The layers that have a row for each unit."""
        modules = self.named_modules()
        return {name: each for name, each in modules if isinstance(each, UnitTable) and not name.startswith("pinyin")}

    def plain(self) -> "U2pp":
        """The same recogniser without what only training needs."""
        config = self.config.model_copy(update={"pinyin_heads": (), "share_sounds": False})
        plain = U2pp(config, self.bins, len(self.ctc.weight))
        weights = self.state_dict() | {f"{name}.weight": table.matrix() for name, table in self.tables().items()}
        plain.load_state_dict({name: weights[name] for name in plain.state_dict()})
        return plain.eval()
