"""A back-off n-gram model, and the ARPA format."""

import gzip
import io
import math
import re
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from leitai.errors import UserError
from leitai.files import read_lines, write_lines

LM_FILE = "lm.arpa"
START, END, UNKNOWN = "<s>", "</s>", "<unk>"
FIELD = re.compile(r"[^ \t]+")  # any other space may be a word
LN10 = math.log(10)
# For a word that a model without <unk> does not know.
UNKNOWN_LOG_PROB = -7 * LN10

Words = tuple[str, ...]


@dataclass(frozen=True)
class NGram:
    """In natural logarithms. `backoffs` has every history that some n-gram goes on from."""

    log_probs: dict[Words, float]
    backoffs: dict[Words, float]

    def score(self, history: Words, word: str) -> tuple[float, Words]:
        """The word's log-probability, and as much of the history after it as matters."""
        total = 0.0
        while (found := self.log_probs.get(gram := (*history, word))) is None:
            if not history:
                return total + self.log_probs.get((UNKNOWN,), UNKNOWN_LOG_PROB), ()
            total += self.backoffs.get(history, 0.0)
            history = history[1:]
        return total + found, self.state(gram)

    def state(self, words: Words) -> Words:
        while words and words not in self.backoffs:
            words = words[1:]
        return words

    def vocabulary(self) -> list[str]:
        return [gram[0] for gram in self.log_probs if len(gram) == 1 and gram[0] not in (START, END, UNKNOWN)]


def write_arpa(path: Path, model: NGram) -> None:
    by_order: dict[int, list[str]] = {}
    for gram in sorted(model.log_probs, key=len):
        backoff = f"\t{model.backoffs[gram] / LN10:.6f}" if gram in model.backoffs else ""
        by_order.setdefault(len(gram), []).append(f"{model.log_probs[gram] / LN10:.6f}\t{' '.join(gram)}{backoff}")
    lines = ["\\data\\", *(f"ngram {order}={len(rows)}" for order, rows in by_order.items())]
    for order, rows in by_order.items():
        lines += ["", f"\\{order}-grams:", *rows]
    write_lines(path, [*lines, "", "\\end\\"])


def read_arpa(path: Path, encoding: str = "utf-8") -> NGram:
    log_probs: dict[Words, float] = {}
    backoffs: dict[Words, float] = {}
    for gram, log_prob, backoff in _entries(path, _lines(path, encoding)):
        log_probs[gram] = log_prob * LN10
        if backoff:
            backoffs[gram] = backoff * LN10
        if len(gram) > 1:
            backoffs.setdefault(gram[:-1], 0.0)
    return NGram(log_probs, backoffs)


def _lines(path: Path, encoding: str) -> Iterable[str]:
    if path.suffix.lower() != ".gz":
        return read_lines(path, encoding)
    try:
        return io.TextIOWrapper(gzip.open(path), encoding=encoding).read().split("\n")
    except (gzip.BadGzipFile, zlib.error, EOFError, UnicodeError) as error:
        raise UserError(
            f"{path} is not gzipped {encoding} text ({error}). Unpack it, or name its --encoding."
        ) from None


def _entries(path: Path, lines: Iterable[str]) -> Iterator[tuple[Words, float, float]]:
    order = 0
    for number, line in enumerate((line.strip(" \t") for line in lines), start=1):
        if line.lower() == "\\end\\" and order:
            return
        if section := re.fullmatch(r"\\([1-9]\d*)-grams:", line, re.IGNORECASE):
            order = int(section[1])
        elif order and (fields := FIELD.findall(line)):
            try:
                log_prob, backoff = (max(float(text), -99.0) for text in (fields[0], *(fields[order + 1 :] or ["0"])))
                if len(fields) <= order or not math.isfinite(log_prob + backoff):
                    raise ValueError
            except ValueError:
                raise UserError(
                    f"{path} line {number}: expected a log-probability, {order} word(s) and at most a back-off"
                ) from None
            yield tuple(fields[1 : order + 1]), log_prob, backoff
    raise UserError(
        f"{path} is cut off before \\end\\. Copy it again."
        if order
        else f"{path} is not an ARPA file: it has no \\1-grams:"
    )
