"""The reference text as the challenge's scripts make it, faults included, since published scores depend on them.

The fault that matters is in the rule for tags: all from a line's first < to its last > goes, speech and all.
"""

import re

PUNCTUATION = (
    ".–—‘’‛“”„‟…‧、。〃》「」『』【】〔〕〖〗〘〙〚〛〜〝〞〟〰〾〿﹏！＂"
    "＃＄％＆＇（）＊＋，－／：；＜＝＞？＠［＼］＾＿｀｛｜｝～｟｠｡｢｣､"
)


def without_markup(text: str) -> str:
    for filler in reversed([match.start() for match in re.finditer("/i", text)]):
        # With no Chinese character to take, the scripts crash or double the line. Here the line stays.
        if before := [place for place, letter in enumerate(text[:filler]) if not letter.isascii()]:
            text = text[: before[-1]] + text[before[-1] + 1 :]
    text = re.sub(r"[\[\]]", "", re.sub(r"\[[^\]]+\]", "", re.sub("/[bpri]", "", text)))
    return " ".join(re.sub("<.+>", "", text).split()).replace("*", "")


def official_reference(text: str, keep_spaces: bool) -> str:
    """The published test score keeps the spaces between English words, and the dev score does not."""
    return without_markup(text).translate(dict.fromkeys(map(ord, PUNCTUATION + " " * (not keep_spaces))))
