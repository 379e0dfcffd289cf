"""Which search to run, and with what weights."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, NonNegativeFloat, PositiveInt, field_validator

from leitai.config import Section
from leitai.errors import UserError, nearest

MODES = ("ctc_greedy", "ctc_prefix_beam", "attention", "attention_rescoring", "transducer", "graph")
CTC_BEAM_MODES = ("ctc_prefix_beam", "attention_rescoring")
BEAM_MODES = (*CTC_BEAM_MODES, "transducer")
# Searches of one kind share their tuned weights.
KINDS = ("plain", "lm", "transducer", "transducer_lm")
ADDITIONS = ("lm", "k2", "int8", "fp32", "chunk16", "left4")


def search_names(typed: Iterable[str]) -> list[str]:
    return [name for text in typed for name in text.replace(",", " ").split()]


def _listed(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


Choices = Annotated[tuple[NonNegativeFloat, ...], BeforeValidator(_listed), Field(min_length=1)]
Shares = Annotated[tuple[Annotated[float, Field(ge=0, le=1)], ...], BeforeValidator(_listed), Field(min_length=1)]


class SearchConfig(Section):
    """Where a weight has several values, the best on dev is kept."""

    default: str | None = None
    beam: PositiveInt = 10
    ctc_weight: Choices = (0.3, 0.5, 1, 2, 4, 8)
    reverse_weight: Shares = (0.5,)
    lm_order: int = Field(default=4, ge=0, le=9)
    lm_weight: Choices = (0.3, 0.1, 0.5, 0.7, 0.9)
    length_bonus: Choices = (1, 0, 2, 3, 4)
    longest_seconds: Annotated[float, Field(ge=2)] | None = None

    @field_validator("default")
    @classmethod
    def _is_a_search(cls, text: str | None) -> str | None:
        return text and str(Search.parse(text))


@dataclass(frozen=True)
class Weights:
    """The defaults are those of the AS-70 baseline."""

    beam: int = 10
    ctc_weight: float = 0.3
    reverse_weight: float = 0.5
    lm_weight: float = 0.0
    length_bonus: float = 0.0


@dataclass(frozen=True)
class Search:
    """Written as a mode and its additions: `attention_rescoring+lm+chunk16`."""

    mode: str
    lm: bool = False
    k2: bool = False
    precision: str = ""  # by default the model's
    chunk: int = 0
    left_chunks: int | None = None

    @classmethod
    def parse(cls, text: str) -> "Search":
        mode, *additions = (part.strip() for part in text.lower().replace("-", "_").split("+"))
        mode = mode.removesuffix("_search")
        if mode not in MODES:
            raise UserError(f"the search '{text}' starts with none of {', '.join(MODES)}. {nearest(mode, MODES)}")
        fields: dict[str, Any] = {"lm": mode == "graph"}
        for addition in additions:
            if sized := re.fullmatch(r"(chunk)([1-9]\d*)|(left)(\d+)", addition):
                fields["chunk" if sized[1] else "left_chunks"] = int(sized[2] or sized[4])
            elif addition in ADDITIONS:
                fields |= {"precision": addition} if addition in ("int8", "fp32") else {addition: True}
            else:
                raise UserError(f"the search '{text}' has an unknown '+{addition}'. Known are {', '.join(ADDITIONS)}.")
        search = cls(mode, **fields)
        if search.lm and mode not in (*BEAM_MODES, "graph"):
            raise UserError(f"the search '{text}': +lm goes with {' or '.join(BEAM_MODES)}")
        if search.k2 and mode != "graph":
            raise UserError(f"the search '{text}': +k2 goes with graph")
        if search.left_chunks is not None and not search.chunk:
            raise UserError(f"the search '{text}': +left counts chunks, so add one, such as +chunk16")
        return search

    @property
    def kind(self) -> str:
        return KINDS[2 * (self.mode == "transducer") + self.lm]

    def __str__(self) -> str:
        additions = {
            "lm": self.lm and self.mode != "graph",
            "k2": self.k2,
            f"chunk{self.chunk}": self.chunk,
            f"left{self.left_chunks}": self.left_chunks is not None,
            self.precision: self.precision,
        }
        return "+".join([self.mode, *(name for name, present in additions.items() if present)])
