"""Text as a recogniser learns and writes it: upper case, no punctuation, and spaces only between spelt words."""

import re
import unicodedata
from collections.abc import Iterable

# Scripts that are written without spaces: each character is a word.
CHARACTERS = "〇\u3040-\u30fa\u30fc\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"
CHARACTER = re.compile(f"[{CHARACTERS}]")
WORD = re.compile(f"[{CHARACTERS}]|[^ {CHARACTERS}]+")
INSIDE_A_WORD = re.compile(r"(?<=[A-Z])'(?=[A-Z])|(?<=\d)\.(?=\d)")
STUTTER_MARKUP = re.compile(rf"[{CHARACTERS}]/[pbri](?![a-z])|\w/[pbri](?![A-Za-z])|(\w+)\s*\[\1")
TAG = re.compile(r"<[^<>]+>")


class TextError(ValueError):
    """A transcript breaks its corpus's rules."""

    def __init__(self, message: str, best_guess: str) -> None:
        super().__init__(message)
        self.best_guess = best_guess


def words(text: str) -> list[str]:
    text = unicodedata.normalize("NFKC", text).upper().replace("’", "'")
    text = "".join(letter for letter in text if unicodedata.category(letter) != "Cf")
    inside = {match.start() for match in INSIDE_A_WORD.finditer(text)}
    kept = (c if unicodedata.category(c)[0] in "LMN" or index in inside else " " for index, c in enumerate(text))
    return WORD.findall("".join(kept))


def is_spelt(word: str) -> bool:
    return not CHARACTER.fullmatch(word)


def joined(parts: Iterable[str]) -> str:
    text = ""
    for part in filter(None, parts):
        text += " " * bool(text and is_spelt(text[-1]) and is_spelt(part[0])) + part
    return text


def normalized(text: str) -> str:
    """Tags such as <unk> and <noise> are no speech, and go too."""
    return joined(words(TAG.sub(" ", text)))
