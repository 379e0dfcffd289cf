"""Choosing the reader for what `--corpus` names."""

import importlib
import runpy
from pathlib import Path
from types import SimpleNamespace
from typing import Protocol, cast

from leitai.arguments import Parser, switch
from leitai.audio import DEFAULT_PCM_FORMAT, PcmFormat
from leitai.data import kaldi, table
from leitai.data.corpus import Corpus, ReadOptions
from leitai.errors import UserError


class Reader(Protocol):
    """A module that reads one layout."""

    DESCRIPTION: str

    def matches(self, path: Path) -> bool: ...

    def read(self, path: Path, options: ReadOptions) -> Corpus: ...


def find_reader(path: Path, official_layout: str = "") -> Reader:
    """`official_layout` names the recipe's reading modules and the user's .py file, with commas between them."""
    if not path.exists():
        raise UserError(f"the corpus {path} does not exist. Correct --corpus, or the path in conf/db.sh.")
    names = [name for name in official_layout.split(",") if name]
    official = [cast(Reader, importlib.import_module(name)) for name in names if not name.endswith(".py")]
    readers: list[Reader] = [*(_own_reader(name) for name in names if name.endswith(".py")), table, kaldi, *official]
    # Any other file is taken for a table.
    of_lists = [reader for reader in official if path.suffix.lower() == getattr(reader, "LIST_SUFFIX", None)]
    for reader in of_lists + readers:
        if reader.matches(path):
            return reader
    found = "is not laid out as a corpus" if any(path.iterdir()) else "is empty"
    tables = sorted(file.name for file in path.iterdir() if file.suffix.lower() in (".csv", ".tsv"))
    hint = f" Did you mean {path / tables[0]}?" if tables else ""
    raise UserError(f"{path} {found}. --corpus takes {'; or '.join(r.DESCRIPTION for r in readers)}.{hint}")


def _own_reader(file: str) -> Reader:
    names = runpy.run_path(file)
    if absent := {"DESCRIPTION", "matches", "read"} - names.keys():
        raise UserError(f"--reader {file} lacks {', '.join(sorted(absent))}. docs/architecture.md has an example.")
    return cast(Reader, SimpleNamespace(**names))


def prepare_parser(description: str | None) -> Parser:
    """The arguments that steps/prepare.sh passes."""
    parser = Parser(description)
    parser.add_argument("--layout", default="", help="the module that reads the recipe's official corpus")
    parser.add_argument("--encoding", default="utf-8")
    parser.add_argument("--pcm-format", default=DEFAULT_PCM_FORMAT)
    parser.add_argument("--allow-commands", type=switch, default=False)
    parser.add_argument("--demo", type=switch, default=False)
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("manifests", type=Path)
    return parser


def read_corpus(path: Path, options: ReadOptions, official_layout: str = "") -> Corpus:
    PcmFormat.parse(options.pcm_format)
    corpus = find_reader(path, official_layout).read(path, options)
    if not corpus.utterances:
        raise UserError(f"the corpus {path} is empty: it lists no utterances. Add some, or correct --corpus.")
    return corpus


def check_split_applies(corpus: Corpus, split: str) -> None:
    if split and corpus.split != split:
        raise UserError(f"--split {split} is for a release, and {corpus.path} has its own splits. Leave it out.")
