"""WAcc as CCF AATC 2025 has it: Whisper's transcript of restored speech, against its transcript of the clean."""

from typing import NamedTuple

from leitai.metrics.cer import align

DELETED = str.maketrans("", "", ".'-,!")


class Heard(NamedTuple):
    language: str
    text: str


def normalized(text: str) -> str:
    return text.translate(DELETED).lower().strip()


def error_rate(reference: Heard, hypothesis: Heard) -> float:
    """Of characters if both are Chinese, and else of words. At most 1."""
    split = list if reference.language == hypothesis.language == "zh" else str.split
    wanted, found = (split(normalized(each.text)) for each in (reference, hypothesis))
    return min(sum(a != b for a, b in align(wanted, found)) / max(len(wanted), 1), 1.0)
