"""Choosing the reader for what `--corpus` names."""

import importlib
from pathlib import Path
from typing import Protocol, cast

from leitai.audio import PcmFormat
from leitai.data import kaldi, table
from leitai.data.corpus import Corpus, ReadOptions
from leitai.errors import UserError


class Reader(Protocol):
    """A module that reads one layout."""

    DESCRIPTION: str

    def matches(self, path: Path) -> bool: ...

    def read(self, path: Path, options: ReadOptions) -> Corpus: ...


def find_reader(path: Path, official_layout: str = "") -> Reader:
    """`official_layout` names the module that reads the recipe's own corpus."""
    if not path.exists():
        raise UserError(f"the corpus {path} does not exist. Correct --corpus, or the path in conf/db.sh.")
    official = [cast(Reader, importlib.import_module(official_layout))] if official_layout else []
    readers: list[Reader] = [table, kaldi, *official]
    for reader in readers:
        if reader.matches(path):
            return reader
    found = "is not laid out as a corpus" if any(path.iterdir()) else "is empty"
    tables = sorted(file.name for file in path.iterdir() if file.suffix.lower() in (".csv", ".tsv"))
    hint = f" Did you mean {path / tables[0]}?" if tables else ""
    raise UserError(f"{path} {found}. --corpus takes {'; or '.join(r.DESCRIPTION for r in readers)}.{hint}")


def read_corpus(path: Path, options: ReadOptions, official_layout: str = "") -> Corpus:
    PcmFormat.parse(options.pcm_format)
    corpus = find_reader(path, official_layout).read(path, options)
    if not corpus.utterances:
        raise UserError(f"the corpus {path} is empty: it lists no utterances. Add some, or correct --corpus.")
    return corpus
