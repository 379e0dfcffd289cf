"""RAMC's transcripts as words."""

import re

UNINTELLIGIBLE = "[*]"
TAG = re.compile(r"\[[^\[\]]*\]")


def spoken(text: str) -> str | None:
    """Tags such as [LAUGHTER] and [+] go. A line that opens as unintelligible is not used, as in the baseline."""
    return None if text.startswith(UNINTELLIGIBLE) else TAG.sub(" ", text)
