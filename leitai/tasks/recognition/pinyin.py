"""The sounds of Chinese characters, as extra targets and as what their vectors share."""

from collections.abc import Sequence

import torch
from torch import Tensor

from leitai.data.units import syllables

Syllable = tuple[str, str, str]  # initial, final, tone


def pinyin_targets(spoken: Sequence[Syllable], kind: str) -> list[str]:
    if kind == "phones":
        return [phone for initial, final, tone in spoken for phone in (initial or "_", final + tone)]
    return [f"{initial} {final}{tone if kind == 'toned_syllables' else ''}" for initial, final, tone in spoken]


def sound_parts(symbols: Sequence[str]) -> Tensor:
    """(units, 5): the ids of each character's commonest reading and of its parts, or zeros."""
    ids: dict[tuple[str, ...], int] = {}
    rows = torch.zeros(len(symbols), 5, dtype=torch.int64)
    for row, symbol in zip(rows, symbols, strict=True):
        for initial, final, tone in syllables(symbol) if len(symbol) == 1 else []:
            parts = [("initial", initial), ("final", final), ("tone", tone), (initial, final), (initial, final, tone)]
            row[:] = torch.tensor([ids.setdefault(part, len(ids) + 1) for part in parts])
    return rows
