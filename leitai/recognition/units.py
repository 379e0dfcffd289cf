"""A recogniser's units: characters for Chinese, and pieces of words for what is spelt."""

import io
from collections.abc import Iterable, Sequence
from pathlib import Path

import sentencepiece

from leitai.errors import UserError
from leitai.files import numbered_lines, write_lines
from leitai.recognition.text import is_spelt, words

UNITS_FILE, PIECES_FILE = "tokens.txt", "pieces.model"
BLANK, UNKNOWN, SENTENCE_EDGE = "<blank>", "<unk>", "<sos/eos>"
WORD_START = "▁"


class Units:
    """The blank is unit 0. Without a sentencepiece model, a word is spelt with the longest units that fit."""

    def __init__(self, symbols: Sequence[str], pieces: bytes = b"", edge: int | None = None) -> None:
        self.symbols, self.pieces = list(symbols), pieces
        self.ids = {symbol: index for index, symbol in enumerate(symbols)}
        self.edge = self.ids.get(SENTENCE_EDGE, len(symbols) - 1) if edge is None else edge
        self.unknown = self.ids.get(UNKNOWN, 1)
        self.splitter = sentencepiece.SentencePieceProcessor(model_proto=pieces) if pieces else None
        letters = "".join(symbol for symbol in symbols if not is_special(symbol))
        self.has_letters = letters.upper() != letters.lower()
        self.lower_case = letters.islower()

    def __len__(self) -> int:
        return len(self.symbols)

    @classmethod
    def read(cls, folder: Path) -> "Units":
        pieces = folder / PIECES_FILE
        return cls(read_symbols(folder / UNITS_FILE), pieces.read_bytes() if pieces.is_file() else b"")

    def write(self, folder: Path) -> None:
        names = (SENTENCE_EDGE if index == self.edge else symbol for index, symbol in enumerate(self.symbols))
        write_lines(folder / UNITS_FILE, (f"{symbol} {index}" for index, symbol in enumerate(names)))
        if self.pieces:
            (folder / PIECES_FILE).write_bytes(self.pieces)

    def extended(self, texts: Sequence[str], most_pieces: int) -> "Units":
        """These units with their ids, and after them whatever else the texts need."""
        spelt = [word for text in texts for word in words(text) if is_spelt(word)]
        pieces = self.pieces or (_train_pieces(spelt, most_pieces) if spelt and not self.has_letters else b"")
        splitting = Units(self.symbols, pieces, self.edge)
        needed = {symbol for text in texts for symbol in splitting.split(text)}
        if splitter := splitting.splitter:  # another word may need a piece that none of these does
            needed |= {piece for piece in map(splitter.id_to_piece, range(len(splitter))) if not is_special(piece)}
        return Units(self.symbols + sorted(needed - self.ids.keys()), pieces, self.edge)

    def split(self, text: str) -> list[str]:
        symbols, after_spelt = [], False
        for word in words(text):
            symbols += self._spell(word, after_spelt) if is_spelt(word) else [word]
            after_spelt = is_spelt(word)
        return symbols

    def encode(self, text: str) -> list[int]:
        return [self.ids.get(symbol, self.unknown) for symbol in self.split(text)]

    def words(self, units: Iterable[int]) -> list[tuple[str, list[int]]]:
        """Each word, with the places of its units in the sequence."""
        found: list[tuple[str, list[int]]] = []
        goes_on = False
        for place, symbol in enumerate(self.symbols[unit] for unit in units):
            letters = "" if is_special(symbol) else symbol.lstrip(WORD_START)
            if letters and goes_on and letters == symbol and is_spelt(letters):
                found[-1] = (found[-1][0] + letters, [*found[-1][1], place])
            elif letters:
                found.append((letters, [place]))
            goes_on = bool(letters) and is_spelt(letters)
        return found

    def _spell(self, word: str, after_spelt: bool) -> list[str]:
        word = word.lower() if self.lower_case else word
        if self.splitter:
            return list(self.splitter.encode(word, out_type=str))
        rest, symbols = WORD_START + word, []
        while rest:
            symbols.append(next((rest[:n] for n in range(len(rest), 1, -1) if rest[:n] in self.ids), rest[0]))
            rest = rest.removeprefix(symbols[-1])
        return symbols[1:] if symbols[0] == WORD_START and not after_spelt else symbols


def no_units() -> Units:
    return Units([BLANK, UNKNOWN, SENTENCE_EDGE])


def is_special(symbol: str) -> bool:
    return len(symbol) > 2 and symbol[0] == "<" and symbol[-1] == ">"


def read_symbols(path: Path) -> list[str]:
    symbols: dict[int, str] = {}
    for origin, line in numbered_lines(path):
        *symbol, number = line.split()
        if len(symbol) != 1 or not number.isdecimal() or int(number) in symbols:
            raise UserError(f"{origin}: expected a unit and a number of its own, such as '<blank> 0'")
        symbols[int(number)] = symbol[0]
    if not symbols or max(symbols) >= len(symbols):
        raise UserError(f"{path} does not number its units from 0 without a gap. Copy it again.")
    return [symbols[index] for index in range(len(symbols))]


def _train_pieces(spelt: list[str], most: int) -> bytes:
    """Byte-pair pieces. A few words get few, since a piece that is heard once is not learnt."""
    model, letters = io.BytesIO(), len(set("".join(spelt)))
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(spelt),
        model_writer=model,
        model_type="bpe",
        vocab_size=letters + 4 + min(most, len(spelt) // 10),
        hard_vocab_limit=False,
        character_coverage=1.0,
        normalization_rule_name="identity",
        num_threads=1,
        minloglevel=2,
    )
    return model.getvalue()
