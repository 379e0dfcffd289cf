"""Stage 4: the n-gram model, estimated from the training text or taken from the user."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from leitai.data.manifests import read_cuts
from leitai.errors import UserError
from leitai.files import numbered_lines
from leitai.recognition.kneser_ney import estimate
from leitai.recognition.language_model import LanguageModel
from leitai.recognition.ngram import NGram, read_arpa
from leitai.recognition.stages.transcripts import DECODED, Transcript, read_transcripts
from leitai.recognition.text import normalized
from leitai.recognition.units import Units

# Shorter sentences, such as 好的, are in any large text by chance.
SHORTEST_LEAK = 8


def trained_ngram(manifests: Path, texts: Sequence[Path], units: Units, order: int, encoding: str) -> NGram | None:
    """None if there is no text. A user's text loses the dev and test sentences that it holds."""
    transcripts = read_transcripts(manifests)
    held_out = _held_out_sentences(manifests, transcripts) if texts else {}
    sentences = [transcript.text for transcript in transcripts if transcript.split == "train"]
    for path in texts:
        lines = [normalized(line) for _, line in numbered_lines(path, encoding)]
        if not any(lines):
            raise UserError(f"{path} holds no text. Give it a sentence a line.")
        clean = [line for line in lines if not _holds_one(line, held_out)]
        if len(clean) < len(lines):
            print(f"note: {len(lines) - len(clean)} line(s) of {path} hold a dev or test sentence, and are left out")
        sentences += clean
    spelt = [[units.symbols[unit] for unit in units.encode(sentence)] for sentence in sentences if sentence]
    return estimate(spelt, order) if spelt else None


def given_ngram(path: Path, units: Units, encoding: str) -> NGram:
    ngram = read_arpa(path, encoding)
    usable, words = len(LanguageModel(ngram, units).spellings), len(ngram.vocabulary())
    if not usable:
        raise UserError(f"the recogniser can write none of the words in {path}. Give a model of the same language.")
    print(f"the recogniser can write {usable:,} of the {words:,} words in {path}")
    return ngram


def _held_out_sentences(manifests: Path, transcripts: list[Transcript]) -> dict[str, tuple[str, ...]]:
    """By their beginnings: as they are scored, and as the corpus writes them."""
    written = (normalized(cut.supervisions[0].text or "") for cut in read_cuts(manifests, DECODED))
    found: dict[str, tuple[str, ...]] = defaultdict(tuple)
    for text in {*written, *(transcript.text for transcript in transcripts if transcript.split in DECODED)}:
        if len(text) >= SHORTEST_LEAK:
            found[text[:SHORTEST_LEAK]] += (text,)
    return found


def _holds_one(line: str, sentences: dict[str, tuple[str, ...]]) -> bool:
    return any(line.startswith(sentences.get(line[at : at + SHORTEST_LEAK], ()), at) for at in range(len(line)))
