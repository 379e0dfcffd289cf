"""The stutter mark-up.

A mark follows its character: /p prolonged, /b blocked, /r a sound repeated, /i a filler. Square brackets hold the
extra copies of a repeated word, and <...> stands for a removed name or for overlapped speech.
"""

import itertools
import re
import unicodedata
from dataclasses import dataclass, field

from leitai.recognition.text import CHARACTERS, TextError
from leitai.stutter.events import KINDS

# Fillers of several characters, of which only the last may carry the mark.
LONG_FILLERS = ("那个", "这个", "就是", "然后")
# A slash that begins a word, as in tcp/ip or 文档/pdf, is text.
MARK = r"(?<![A-Za-z])/[pbri](?![a-z])|/[pbri](?![A-Za-z])"
MARKED_WORD = re.compile(r"((?:/[pbri])*)([A-Za-z](?:/[pbri]|[A-Za-z])*)?")
LEXEME = re.compile(
    rf"(?P<tag><[^<>]+>)|(?P<mark>{MARK})|(?P<unknown>(?<=[{CHARACTERS}])/[PBRI](?![A-Za-z]))"
    rf"|(?P<bracket>[\[\]])|(?P<word>[{CHARACTERS}]|[^\W_{CHARACTERS}]+)|.",
    re.DOTALL,
)
# An input method writes these for square brackets. Around anything but a repetition they are punctuation.
WIDE_REPETITION = re.compile(r"(.+)【(\1+)】")


@dataclass
class Piece:
    """A character, a spelt word, or what stands between words."""

    text: str
    is_word: bool
    repeated: bool  # inside brackets
    marks: set[str] = field(default_factory=set)


def parse(text: str) -> tuple[list[Piece], list[str]]:
    """The pieces, read as well as they can be, and what is malformed."""
    text = WIDE_REPETITION.sub(r"\1[\2]", unicodedata.normalize("NFKC", text))
    pieces: list[Piece] = []
    faults: list[str] = []
    opened: list[int] = []  # where in the pieces each open bracket began
    for lexeme in LEXEME.finditer(text):
        near = f"near '{text[max(lexeme.start() - 3, 0) : lexeme.end() + 3]}'"
        if lexeme["tag"]:
            pieces.append(Piece(" ", False, bool(opened)))
        elif lexeme["unknown"]:
            faults.append(f"{lexeme[0]} {near} is no mark. The marks are /p, /b, /r and /i")
        elif lexeme["mark"]:
            if (owner := _owner(pieces, lexeme[0][1], bool(opened))) is None:
                faults.append(f"{lexeme[0]} {near} follows no character. Put it right after the one that it describes")
            else:
                owner.marks.add(lexeme[0][1])
        elif lexeme[0] == "[":
            faults += [f"a bracket opens inside another {near}. Use one pair"] * bool(opened)
            opened.append(len(pieces))
        elif lexeme[0] == "]":
            if not opened:
                faults.append(f"] {near} closes no bracket. Remove it, or add the [")
            elif opened.pop() == len(pieces):
                faults.append(f"the brackets {near} are empty. Put the repeated words into them")
        else:
            pieces.append(Piece(lexeme[0], bool(lexeme["word"]), bool(opened)))
    if opened:
        faults.append("a [ is never closed. Add the ] after the repeated words")
        for piece in pieces[opened[0] :]:
            piece.repeated = False
    _mark_whole_fillers(pieces)
    return pieces, faults


def with_marks_apart(text: str) -> str:
    """In the corpus every /p is a mark, even inside an English word. This moves it to where any text has it."""

    def apart(match: re.Match[str]) -> str:
        before, word = match[1], match[2] or ""
        return before + " " * bool(before and word) + re.sub("/[pbri]", "", word) + "".join(re.findall("/[pbri]", word))

    return MARKED_WORD.sub(apart, text)


def fluent(pieces: list[Piece]) -> str:
    return "".join(piece.text for piece in pieces if not piece.repeated and "i" not in piece.marks)


def labels(pieces: list[Piece]) -> list[int]:
    """A bracket that repeats nothing outside it, as [laughs], is a transcriber's note and no event."""
    outside = "".join(piece.text for piece in pieces if not piece.repeated).casefold()
    repeats = any(piece.repeated and piece.is_word and piece.text.casefold() in outside for piece in pieces)
    present = {mark for piece in pieces for mark in piece.marks} | ({"wr"} if repeats else set())
    return [int(event in present) for event in KINDS]


def spoken(text: str) -> str:
    """What the speaker meant to say."""
    return fluent(_well_formed(text))


def events(text: str) -> list[int]:
    return labels(_well_formed(text))


def _well_formed(text: str) -> list[Piece]:
    pieces, faults = parse(text)
    if faults:
        raise TextError(f"malformed mark-up: {faults[0]}.", fluent(pieces))
    return pieces


def _owner(pieces: list[Piece], mark: str, inside: bool) -> Piece | None:
    """A filler's mark must touch it. The other marks change no text, so they may stand after punctuation."""
    if mark != "i":
        return next((piece for piece in reversed(pieces) if piece.is_word), None)
    touching = next((piece for piece in reversed(pieces) if piece.repeated == inside and piece.text != " "), None)
    return touching if touching and touching.is_word else None


def _mark_whole_fillers(pieces: list[Piece]) -> None:
    for first, last in itertools.pairwise(pieces):
        if "i" in last.marks and first.text + last.text in LONG_FILLERS:
            first.marks.add("i")
