"""Phone-like units for a CTC head, from a transcript."""

import re
import unicodedata
from functools import cache

from pypinyin import Style, lazy_pinyin
from pypinyin.contrib.tone_convert import to_finals, to_initials

HAN = re.compile(r"([\u3400-\u9fff]+)")
KANA = re.compile(r"[\u3040-\u30ff]")
APICAL_VOWELS = {"z": "ii", "c": "ii", "s": "ii", "zh": "iii", "ch": "iii", "sh": "iii", "r": "iiii"}


def syllables(characters: str) -> list[tuple[str, str, str]]:
    """(initial, final, tone) in Mandarin. Finals are in full (iou, uei, uen), and the neutral tone is 5."""
    readings = lazy_pinyin(characters, style=Style.TONE3, neutral_tone_with_five=True, errors="ignore")
    return [parts for parts in map(_parts, readings) if parts[1]]


@cache
def _parts(reading: str) -> tuple[str, str, str]:
    return to_initials(reading), to_finals(reading), reading[-1]


def mandarin_phones(characters: str) -> list[str]:
    """Initials and toned finals. A zero initial is written after the final's first letter: 一 is `_i i1`."""
    phones = []
    for initial, final, tone in syllables(characters):
        phones += [initial or f"_{final[0]}", (APICAL_VOWELS.get(initial, final) if final == "i" else final) + tone]
    return phones


def units_from_text(text: str) -> list[str]:
    """Mandarin phones for Chinese characters, letters for other scripts, and nothing for Japanese with kanji."""
    if HAN.search(text) and KANA.search(text):
        return []
    units = []
    for run in HAN.split(text):
        if HAN.match(run):
            units += mandarin_phones(run)
        else:
            units += [letter for letter in unicodedata.normalize("NFKD", run.lower()) if letter.isalpha()]
    return units
